/* The shared grey list: marked blocks that nobody has scanned yet. It has a lock of its own, for
 * the marker and for busy threads. */
#ifndef GLEANER_MARK_GREY_H
#define GLEANER_MARK_GREY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "os/lock.h"

/* Empties the list and returns its memory. The blocks in doubt (mark/noise.h) go with it. */
void grey_reset(void);

/* Gives back what a cycle has needed beyond the usual. */
void grey_shrink(void);

/* Drops the entries if the list cannot grow. Their blocks are still marked, and so can be found. */
void grey_put(const uintptr_t *entries, size_t count);

/* Takes up to `most` of the newest entries, and leaves half for others. Returns how many. */
size_t grey_take(uintptr_t *entries, size_t most);

bool grey_is_empty(void);

/* Whether entries were dropped since the last call. */
bool grey_take_overflow(void);

/* A child that was forked while the list grew could never grow it again. */
void grey_at_fork(enum fork_stage stage);

#endif
