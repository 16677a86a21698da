/* Safe regions: stretches in which a thread moves no pointers, and so counts as stopped without
 * being signalled. A signal would make poll, nanosleep and their kin fail with EINTR. A region
 * covers one system call, with the few instructions of libc around it.
 *
 * These are for the thread that `self` names, and for its signal handlers. */
#ifndef GLEANER_THREADS_REGION_H
#define GLEANER_THREADS_REGION_H

#include "threads/thread.h"

typedef long (*region_body)(const struct system_call *call, void *data);

void regions_init(void);

/* Publishes the call and the caller's registers, runs `body` with the dispatch trap off, and waits
 * on the way out while the world is stopped. A busy thread just runs `body`. `open->stack`
 * is ignored. */
long region_run(struct thread *self, const struct open_call *open, region_body body, void *data);

/* Runs `body` in a region that no handler of the program's can jump out of. */
void region_run_undisturbed(struct thread *self, region_body body, void *data);

/* os_wait in a region. */
void region_wait(struct thread *self, _Atomic uint32_t *word, uint32_t expected,
                 uint64_t nanoseconds);

/* An empty region, which answers a handshake. */
void region_park(struct thread *self);

/* Leaves the region, if the thread is in one. */
void region_leave(struct thread *self);

/* Takes a thread out of whatever part of a region a signal found it in, and puts it back. */
struct suspended_region {
    struct region region;
    bool had_fast_paths;
    char selector;
    bool safe;
};
void region_suspend(struct thread *self, struct suspended_region *suspended);
void region_resume(struct thread *self, const struct suspended_region *suspended);

#endif
