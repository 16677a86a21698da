/* Spans of small slots, which supply the thread caches. Each class has a lock, which these take.
 * They are not for signal handlers, and a thread must not be stopped inside them. */
#ifndef GLEANER_SPANS_SMALL_H
#define GLEANER_SPANS_SMALL_H

#include <stddef.h>

#include "os/lock.h"

void small_init(void);

/* Each class has a common pool of spans. Any further pool serves one class alone, and its slots
 * pass through no thread's cache. This is for start-up, and returns false if there is no memory. */
enum { COMMON_POOL = 0 };
bool small_keep_pools(size_t count);

/* Takes up to `wanted` free slots, and stores them downwards from `end`, the lowest address first.
 * Returns how many: 0 only when there is no memory. */
size_t small_take(unsigned class, uint16_t pool, uintptr_t *end, size_t wanted);

/* While very much is free inside spans, it also gives some of their free pages back. */
void small_return(unsigned class, const uintptr_t *slots, size_t count);

/* Gives all of those back. */
void small_trim(void);

/* Sweeps the span that starts at that unit, if it still is of that class and needs it. */
void small_sweep(unsigned class, size_t first);

/* For the checking build, with the world stopped. */
void small_check(void);

void small_at_fork(enum fork_stage stage);

#endif
