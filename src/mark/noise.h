/* Keeps random data from pinning large blocks.
 *
 * Since a tag may be anything, one random word in 2^23 points into any given block of 16 MiB. So
 * 64 MiB of compressed data or of measurements keep most such blocks, lost or not. A tagged word is
 * therefore *in doubt* if all of this holds:
 *
 * - It points past the first 32 KiB of a large block.
 * - Its tag is not that of a NaN-boxed pointer.
 * - Its page holds random data, and no other tagged pointer.
 *
 * Even such a word may be a pointer, and nothing can tell. So a block that only words in doubt
 * point to is still kept if the round has met too little random data for an accident to be likely.
 * Of the others the oldest are kept, until NOISE_ALLOWANCE is used up.
 *
 * The verdict on a word depends on its own page alone, so it is made again whenever it may change.
 * Any thread may call these; none takes a lock. */
#ifndef GLEANER_MARK_NOISE_H
#define GLEANER_MARK_NOISE_H

#include "base/range.h"

#define NOISE_ALLOWANCE (16 * MIB)

/* For start-up. */
void noise_init(void);

/* For an aligned, tagged word that points into the heap. If it is in doubt, notes its block and
 * returns true. */
bool noise_sets_aside(uintptr_t place, uintptr_t word);

/* For a word that points to where the heap may grow but has not. Those are accidents for
 * certain, and so measure how much random data there is. */
void noise_count_accident(void);

/* How many words of this round point by accident into any given part of the heap of that size. */
double noise_expected_accidents(size_t bytes);

/* Returns a white block that was noted and is to be kept; or 0. */
uintptr_t noise_take_block(void);

/* What this round has charged to the allowance. It is most likely garbage. */
size_t noise_kept_bytes(void);

/* For the marker, before a round's first scan. */
void noise_reset(void);

#endif
