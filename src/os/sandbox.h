/* Which of our own system calls seccomp lets through. The program's filters were written for the
 * program, and may kill it for a call that only the collector makes.
 * Any thread or signal handler may call these. */
#ifndef GLEANER_OS_SANDBOX_H
#define GLEANER_OS_SANDBOX_H

#include <linux/filter.h>
#include <stdbool.h>

#include "os/trials.h"

/* A copy of a filter that the program installed. It is never changed or freed once in a chain. */
struct filter {
    const struct filter *older;   /* of the same thread */
    const struct filter *earlier; /* of any thread */
    size_t length;
    struct sock_filter code[];
};

/* The filters that bind the calling thread, which a thread that it starts must be told of. In one
 * that was never told, any filter so far counts. */
const struct filter *sandbox_thread_filters(void);
void sandbox_inherit(const struct filter *filters);

/* For the first thread, which none binds that we have seen. */
void sandbox_init(void);

bool sandbox_knows_filters(void);

struct former_filters {
    const struct filter *own, *shared;
};

/* Before the program installs a filter. One for all threads first waits for the calls of ours that
 * were allowed without it. The second is for a filter that the kernel then refused. */
struct former_filters sandbox_add_filter(struct filter *filter, bool binds_all_threads);
void sandbox_withdraw_filter(struct former_filters former, bool bound_all_threads);

/* Tells of a filter that cannot be read. From then on a call is allowed only if it has a row in
 * `trials`, and that row has passed or is trusted and has no verdict yet. */
void sandbox_suspect_filter(void);
bool sandbox_suspects_filter(void);
void sandbox_set_verdict(const struct trial *trial, bool passed);

/* Whether the calling thread has a filter, though we know of none. Inline assembly passes no
 * wrapper. This calls prctl, so it is for those who are about to anyway. */
bool sandbox_finds_unseen_filter(void);
bool sandbox_has_met_unseen_filter(void); /* in any thread, and so prctl is safe */

/* os_syscall asks this itself. Ask it before running other people's code that makes `call`. */
bool sandbox_allows(const struct system_call *call);

/* Whether a filter of the program's would judge its call otherwise if we made it in place of the
 * instruction at `origin`. */
bool sandbox_minds_origin(const struct system_call *call, uintptr_t origin);

/* Makes the call if it is allowed, and otherwise fails with EPERM. */
long sandbox_perform(const struct system_call *call);

/* In the child of a fork, for the calls of the threads that stayed behind. */
void sandbox_reset(void);

#endif
