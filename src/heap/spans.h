/* Spans of small slots, which supply the thread caches. Each class has a lock, which these take.
 * They are not for signal handlers, and a thread must not be stopped inside them. */
#ifndef GLEANER_HEAP_SPANS_H
#define GLEANER_HEAP_SPANS_H

#include "heap/heap.h"
#include "os/lock.h"

void spans_init(void);

/* Takes up to `wanted` free slots, and stores them downwards from `end`, the lowest address first.
 * Returns how many: 0 only when there is no memory. */
size_t spans_take(unsigned class, uintptr_t *end, size_t wanted);

void spans_return(unsigned class, const uintptr_t *slots, size_t count);

/* Sweeps the span that starts at that unit, if it still is of that class and needs it. */
void spans_sweep(unsigned class, size_t first);

void spans_at_fork(enum fork_stage stage);

#endif
