/* Arrays of bits that threads and signal handlers may share. Each word changes atomically; a
 * change to many bits is not one step. Intervals are [first, end). */
#ifndef GLEANER_BASE_BITMAP_H
#define GLEANER_BASE_BITMAP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef _Atomic uint64_t bitmap_word;
enum { WORD_BITS = 64 };

static inline uint64_t bit_in_word(size_t index)
{
    return (uint64_t)1 << (index % WORD_BITS);
}

static inline size_t lowest_bit(uint64_t word)
{
    return (size_t)__builtin_ctzll(word);
}

static inline size_t count_bits(uint64_t word)
{
    return (size_t)__builtin_popcountll(word);
}

static inline bool bitmap_get(const bitmap_word *bits, size_t index)
{
    return bits[index / WORD_BITS] & bit_in_word(index);
}

/* Sets a bit, and returns whether this call was the one that changed it. */
static inline bool bitmap_claim(bitmap_word *bits, size_t index)
{
    return !bitmap_get(bits, index) &&
           !(atomic_fetch_or(&bits[index / WORD_BITS], bit_in_word(index)) & bit_in_word(index));
}

void bitmap_fill(bitmap_word *bits, size_t first, size_t end, bool value);
size_t bitmap_count(const bitmap_word *bits, size_t first, size_t end);

/* The first index that holds `value`, or `end`. */
size_t bitmap_find(const bitmap_word *bits, size_t first, size_t end, bool value);

/* Where the run of `value` that stops at `end` begins, but not before `first`. */
size_t bitmap_run_start(const bitmap_word *bits, size_t first, size_t end, bool value);

struct run {
    size_t first, end;
};

/* Steps `run` to the next run of `value` from run->end on. Returns false if none is left. */
bool bitmap_next_run(const bitmap_word *bits, struct run *run, size_t end, bool value);

/* The runs of set bits that overlap or adjoin an interval. It reads the bit after the interval. */
size_t bitmap_count_runs_touching(const bitmap_word *bits, struct run interval);

/* Faster than bitmap_fill, but unordered: the caller must publish the change. */
void bitmap_clear_words(bitmap_word *words, size_t count);

#endif
