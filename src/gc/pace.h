/* When the guests are collected. It is the pacer's plan (collector/pacer.h), with the growth that
 * libgc would allow. Those that take a thread are for one of the program's that is not inside the
 * collector. */
#ifndef GLEANER_GC_PACE_H
#define GLEANER_GC_PACE_H

#include "collector/pacer.h"
#include "gc/abi.h"
#include "threads/thread.h"

/* Comes before a slow allocation of about `bytes`: starts a cycle, or hosts, marks, sweeps or
 * waits. */
void pace_allocation(struct thread *self, size_t bytes);

/* Returns true after a whole cycle that began after the call; or false if there can be none, or
 * `should_stop` has said so. */
bool pace_collect(struct thread *self, GC_stop_func should_stop);

/* As GC_collect_a_little. With `begins`, it starts a cycle even if none is due. */
bool pace_step(struct thread *self, bool begins);

/* For any thread. */

/* Once a setting or an option has changed. */
void pace_plan_again(void);

/* As in struct guest. */
bool pace_admits_cycle(void);
bool pace_memory_is_short(void);

/* What blocks from malloc add to the guests' weight, since finalizers may be going to free them. */
size_t pace_borrowed_bytes(void);

/* How far the guests may grow before a cycle must have ended. It stands for the size of libgc's
 * heap. */
size_t pace_heap_bytes(void);

/* For whoever runs the cycle, as in struct guest. */
bool pace_begin_cycle(void);
void pace_end_cycle(const struct cycle_outcome *outcome);

/* In the child of a fork. */
void pace_reset(void);

#endif
