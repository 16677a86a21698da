/* Takes turns between cycles and the calls that none may overlap, such as setuid.
 *
 * Such a call takes a *hold*, and holds may overlap each other. A cycle that falls due meanwhile
 * queues, and goes before any further hold. Otherwise threads that take holds in turn could put
 * it off for good. */
#ifndef GLEANER_CYCLE_HOLDS_H
#define GLEANER_CYCLE_HOLDS_H

#include "world/thread.h"

/* Before taking a hold: waits while a cycle is queued, unless that would be waiting for itself. */
void holds_give_way(struct thread *self);

/* For a busy thread. The first is called under the lock that starts cycles. */
void holds_take(void);
void holds_drop(void);

bool holds_exist(void);
bool holds_cycle_is_queued(void);

/* For the marker: sleeps, but not past the taking of a hold. */
void holds_rest(uint64_t nanoseconds);

/* For a thread that cannot start a cycle yet: keeps its place in the queue, and waits a moment.
 * Returns false if there is no end in sight. */
bool holds_queue_cycle(struct thread *self);

/* Once the cycle has started, or is no longer wanted. */
void holds_clear_queue(void);

/* In the child of a fork. */
void holds_reset(void);

#endif
