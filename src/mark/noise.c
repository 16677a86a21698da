#include "mark/noise.h"

#include "arch/peek.h"
#include "heap/marks.h"
#include "mark/candidate.h"

enum {
    ALWAYS_BELIEVED = LARGEST_SLOT, /* bytes at the start of a block */
    SIGNATURES = 128,               /* the values of a signature's seven bits */
    LEAST_VARIETY = 48,             /* of them on a page of noise; it takes about 60 random words */
    UNLIKELY_ODDS = 8,              /* so accidents keep at most one lost block in this many */
};

/* The exponent and the quiet bit. */
#define QUIET_NAN ((uintptr_t)0x7ff8 << 48)

static struct {
    bitmap_word *noted; /* a bit for the first unit of each block */
    atomic_bool has_notes;
    _Atomic size_t accidents, kept_bytes;
} noise;

void noise_init(void)
{
    static struct table table;
    noise.noted = heap_add_side_table(&table, BIT_PER(UNIT_BYTES));
}

static size_t unit_count(void)
{
    return heap.extent >> UNIT_SHIFT;
}

void noise_reset(void)
{
    noise.accidents = noise.kept_bytes = 0;
    if (atomic_exchange(&noise.has_notes, false))
        bitmap_fill(noise.noted, 0, unit_count(), false);
}

/* Pointers, small numbers and text have few different values where a heap address has its
 * signature. The search stops at the next tagged pointer, so a page that is full of them is read
 * once in all. */
static bool is_alone_in_noise(uintptr_t place)
{
    const uintptr_t page = align_down(place, PAGE_BYTES);
    bool is_seen[SIGNATURES] = {false};
    size_t variety = 0;
    for (uintptr_t word, step = sizeof word; step < PAGE_BYTES; step += sizeof word) {
        if (!peek_word(page + (place + step) % PAGE_BYTES, &word) ||
            (word != without_tag(word) && heap_contains(without_tag(word))))
            return false;
        const size_t signature = without_tag(word) >> (8 * SIGNATURE_BYTE);
        variety += !is_seen[signature];
        is_seen[signature] = true;
    }
    return variety >= LEAST_VARIETY;
}

/* The last bytes of one block are also just before the next. */
bool noise_sets_aside(uintptr_t place, uintptr_t word)
{
    const uintptr_t address = without_tag(word);
    if (depth_in_large_block(address) < ALWAYS_BELIEVED ||
        depth_in_large_block(address + BLOCK_SLACK) < ALWAYS_BELIEVED ||
        (word & QUIET_NAN) == QUIET_NAN || !is_alone_in_noise(place))
        return false;
    bitmap_claim(noise.noted, unit_at(address).first);
    noise.has_notes = true;
    return true;
}

static bool is_white_block(size_t first)
{
    const uintptr_t block = unit_range(first, 0).start;
    return unit_at(block).class == CLASS_LARGE && heap_is_block(block) && !slot_is_marked(block);
}

void noise_count_accident(void)
{
    /* Relaxed: the count is only an estimate. */
    atomic_fetch_add_explicit(&noise.accidents, 1, memory_order_relaxed);
}

double noise_expected_accidents(size_t bytes)
{
    return (double)noise.accidents * (double)bytes / (double)HEAP_CAPACITY;
}

static struct range block_at(size_t first)
{
    return unit_range(first, heap.spans[first].units);
}

/* Accidents fall on a block as densely as on the addresses where they were counted. */
static bool accident_is_likely(struct range block)
{
    return noise.accidents >=
           (HEAP_CAPACITY - heap.extent) / UNLIKELY_ODDS / max_size(range_size(block), UNIT_BYTES);
}

static bool is_older(size_t first, size_t other)
{
    return (int32_t)(heap.spans[first].made_in - heap.spans[other].made_in) < 0;
}

uintptr_t noise_take_block(void)
{
    const size_t end = noise.has_notes ? unit_count() : 1;
    size_t oldest = 0; /* unit 0 is never used */
    for (size_t first = 0; (first = bitmap_find(noise.noted, first + 1, end, true)) < end;) {
        if (!is_white_block(first))
            continue;
        if (!accident_is_likely(block_at(first)))
            return block_at(first).start;
        if (!oldest || is_older(first, oldest))
            oldest = first;
    }
    if (!oldest || noise.kept_bytes >= NOISE_ALLOWANCE)
        return 0;
    noise.kept_bytes += range_size(block_at(oldest));
    return block_at(oldest).start;
}

size_t noise_kept_bytes(void)
{
    return noise.kept_bytes;
}
