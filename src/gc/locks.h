/* The two locks of libgc's interface. */
#ifndef GLEANER_GC_LOCKS_H
#define GLEANER_GC_LOCKS_H

#include "threads/thread.h"

/* The *allocation lock* is the program's. It holds that to make a hidden pointer whole, so no pause
 * of the guests' cycles happens without it. Allocation itself never takes it.
 *
 * The first waits in a safe region. The second is for a thread that is in one, and may fail early.
 */
void allocation_lock_acquire(struct thread *self);
bool allocation_lock_try_for(uint64_t nanoseconds);
void allocation_lock_release(void);
bool allocation_lock_is_mine(void);

/* The other is ours, and guards what the program has registered. The thread is busy while it has
 * that, so no pause finds it taken. `self` is NULL for whoever runs the cycle. */
void records_lock(struct thread *self);
void records_unlock(struct thread *self);
bool records_are_locked(void); /* for assertions */

void locks_at_fork(enum fork_stage stage);

#endif
