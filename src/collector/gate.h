/* Decides who may start a cycle. One *turn* is taken at a time, by the marker or by a thread that
 * collects without one.
 *
 * Some calls, such as setuid, must not overlap a turn, and *suspend* cycles. Suspensions may
 * overlap each other. A cycle that falls due meanwhile queues, and goes before any further
 * suspension. Otherwise threads that suspend one after another could put it off for good. */
#ifndef GLEANER_COLLECTOR_GATE_H
#define GLEANER_COLLECTOR_GATE_H

#include "threads/thread.h"

/* These two make the thread busy, and keep others from taking a turn or suspending. `self` is NULL
 * for the marker. */
void gate_lock(struct thread *self);
void gate_unlock(struct thread *self);

/* For any thread. The gate is open if no turn is taken and nobody suspends. */
bool gate_is_open(void);
bool gate_turn_is_taken(void);
bool gate_is_suspended(void);

/* The first is called under the lock, while the gate is open; the second by whoever has the turn.
 */
void gate_take_turn(void);
void gate_end_turn(void);

/* The end of a turn is news, and so is that of a cycle within one. The last waits for news, unless
 * there has been some since `seen` or no turn is taken. */
uint32_t gate_news(void);
void gate_spread_news(void);
void gate_await_news(struct thread *self, uint32_t seen, uint64_t nanoseconds);

/* The first waits while a cycle is queued, and returns whether any turn has ever been taken. It
 * does not wait for the end of one. */
bool gate_suspend(struct thread *self);
void gate_resume(struct thread *self);

/* For the marker: sleeps, but not past the start of a suspension. */
void gate_rest(uint64_t nanoseconds);

/* For a thread that cannot start a cycle yet: keeps its place in the queue, and waits a moment.
 * Returns false if there is no end in sight. */
bool gate_queue_cycle(struct thread *self);
bool gate_cycle_is_queued(void);

/* Once the cycle has started, or is no longer wanted. */
void gate_clear_queue(void);

void gate_at_fork(enum fork_stage stage);

#endif
