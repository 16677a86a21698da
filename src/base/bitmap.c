#include "base/bitmap.h"

/* The bits of the word that holds `first` which lie in the interval. */
static uint64_t word_mask(size_t first, size_t end)
{
    uint64_t mask = ~(uint64_t)0 << (first % WORD_BITS);
    return first / WORD_BITS == end / WORD_BITS ? mask & (bit_in_word(end) - 1) : mask;
}

static size_t next_word(size_t index)
{
    return (index / WORD_BITS + 1) * WORD_BITS;
}

/* Words that are right already are not written, so untouched pages stay untouched. */
void bitmap_fill(bitmap_word *bits, size_t first, size_t end, bool value)
{
    for (; first < end; first = next_word(first)) {
        bitmap_word *word = &bits[first / WORD_BITS];
        uint64_t mask = word_mask(first, end);
        if (value && (~*word & mask))
            atomic_fetch_or(word, mask);
        else if (!value && (*word & mask))
            atomic_fetch_and(word, ~mask);
    }
}

size_t bitmap_count(const bitmap_word *bits, size_t first, size_t end)
{
    size_t count = 0;
    for (; first < end; first = next_word(first))
        count += (size_t)__builtin_popcountll(bits[first / WORD_BITS] & word_mask(first, end));
    return count;
}

size_t bitmap_find(const bitmap_word *bits, size_t first, size_t end, bool value)
{
    for (; first < end; first = next_word(first)) {
        uint64_t word = bits[first / WORD_BITS];
        uint64_t hits = (value ? word : ~word) & word_mask(first, end);
        if (hits)
            return first - first % WORD_BITS + lowest_bit(hits);
    }
    return end;
}

size_t bitmap_run_start(const bitmap_word *bits, size_t first, size_t end, bool value)
{
    while (first < end) {
        size_t base = (end - 1) / WORD_BITS * WORD_BITS;
        uint64_t word = bits[base / WORD_BITS];
        uint64_t others = (value ? ~word : word) & word_mask(base > first ? base : first, end);
        if (others)
            return base + WORD_BITS - (size_t)__builtin_clzll(others);
        end = base;
    }
    return first;
}

bool bitmap_next_run(const bitmap_word *bits, struct run *run, size_t end, bool value)
{
    run->first = bitmap_find(bits, run->end, end, value);
    if (run->first >= end)
        return false;
    run->end = bitmap_find(bits, run->first + 1, end, !value);
    return true;
}

size_t bitmap_count_runs_touching(const bitmap_word *bits, struct run interval)
{
    size_t count = 0;
    struct run run = {.end = interval.first ? interval.first - 1 : 0};
    while (bitmap_next_run(bits, &run, interval.end + 1, true))
        count++;
    return count;
}

void bitmap_clear_words(bitmap_word *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (atomic_load_explicit(&words[i], memory_order_relaxed))
            atomic_store_explicit(&words[i], 0, memory_order_relaxed);
}
