/* Which of our own system calls seccomp lets through. The program's filters were written for the
 * program, and may kill it for a call that only the collector makes.
 * Any thread or signal handler may call these. */
#ifndef GLEANER_OS_SANDBOX_H
#define GLEANER_OS_SANDBOX_H

#include <linux/filter.h>

#include "os/syscall.h"

/* A copy of a filter that the program installed. It is never changed or freed once in a chain. */
struct filter {
    const struct filter *older;   /* of the same thread */
    const struct filter *earlier; /* of any thread */
    size_t length;
    struct sock_filter code[];
};

/* Those that bind the calling thread, and those that bind every thread. The first is NULL in a
 * thread that libc started, which any filter so far may bind. */
extern THREAD_LOCAL const struct filter *thread_filters;
extern const struct filter *_Atomic process_filters, *_Atomic all_filters;
extern const struct filter no_filters;

/* For a filter that was inherited, and so cannot be read: it is known by numbers alone. */
void sandbox_set_forbidden(const struct system_call *call, bool forbidden);

bool sandbox_allows(const struct system_call *call);

#endif
