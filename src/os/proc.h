/* What /proc tells of this process. These open descriptors, so they are for the marker, whose
 * descriptors the program cannot see. Each fails when /proc is out of reach. */
#ifndef GLEANER_OS_PROC_H
#define GLEANER_OS_PROC_H

#include <sys/types.h>

#include "base/range.h"

struct mapping {
    struct range range;
    int protection;
    bool shared;
    const char *path; /* perhaps cut short; empty or in brackets if there is no file */
};

bool proc_visit_mappings(void (*visit)(const struct mapping *mapping, void *data), void *data);

/* Tells of each mapping whether it is registered with a userfaultfd for faults that a read can
 * raise, as none of the collector's is. It walks every page table. */
bool proc_visit_registrations(void (*visit)(struct range range, bool is_registered, void *data),
                              void *data);

/* Whether one of that thread's first 1,024 descriptors is a userfaultfd. */
bool proc_has_userfault(pid_t tid);

bool proc_visit_tasks(void (*visit)(pid_t tid, void *data), void *data);

/* Returns 0 if it cannot tell. */
size_t proc_count_tasks(void);

/* As wait would give it, once that thread has ended; or 0. */
int proc_status_of_main_thread(void);

/* Of every epoll among that thread's descriptors. Fails if the thread ends meanwhile. */
bool proc_visit_epoll_data(pid_t tid, void (*visit)(uintptr_t word, void *data), void *data);

/* For start-up, when the program has no thread that could notice the descriptor. */
bool proc_rules_out_seccomp(void);
bool proc_rules_out_seccomp_everywhere(void); /* for each thread */
bool proc_parent_has_same_filters(void);

/* Whether a listed task can never answer a signal: a zombie, or one of the kernel's workers. */
bool proc_task_is_inert(pid_t tid);

/* Returns a descriptor, or a negative number. */
int proc_open_memory(void);

/* Returns the kernel's default if it cannot be read. */
size_t proc_mapping_limit(void);

/* In bytes; zeros on failure. */
struct residence {
    size_t all, anonymous;
};
struct residence proc_residence(void);

/* Counts its part of the pages that it shares since a fork, or gives 0. It walks the page tables.
 */
size_t proc_own_anonymous_bytes(void);

#endif
