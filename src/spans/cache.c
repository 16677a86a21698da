#include "spans/cache.h"

#include "arch/wipe.h"
#include "heap/marks.h"
#include "spans/blank.h"
#include "spans/small.h"

enum { BIN_BYTES = 32 * 1024, FEWEST_SLOTS = 2, GROWTH_FACTOR = 4 };

/* Guests are seldom freed, so nearly each one comes by a refill. */
enum { MOST_SLOTS = SERVES_LIBGC ? 512 : 128 };

#define SHARED_ROOM (64 * MIB)
#define LEAST_ROOM (64 * KIB)

/* After so many the cache starts again, since its room may have gone to classes now out of use. */
enum { MOST_REFUSALS = 4096 };

struct bins no_bins;
THREAD_LOCAL struct bins *volatile current_bins = &no_bins;

/* Each is raised before a cache shows it and lowered after, in case another thread forks. */
static _Atomic size_t total_room, caches_with_room;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name. */
#define FOR_EACH_ROOMY_CLASS(class, cache)                                                        \
    for (unsigned class = 0;                                                                      \
         (class = (unsigned)bitmap_find((cache)->roomy, class, CLASS_LARGE, true)) < CLASS_LARGE; \
         class ++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Up to this size a call of memset would cost as much as the stores. */
enum { LONGEST_ZEROED_INLINE = 256, ZEROING_STEP = 2 * SMALLEST_SLOT };

void *hand_out_long_slot(uintptr_t slot, size_t bytes)
{
    _Atomic uint8_t *state = &heap.states[granule_index(slot)];
    if (bytes <= LONGEST_ZEROED_INLINE) {
        const uintptr_t last = slot + bytes - ZEROING_STEP;
#pragma GCC unroll 4
        for (size_t offset = 0; offset < LONGEST_ZEROED_INLINE; offset += ZEROING_STEP)
            memset((void *)min_size(slot + offset, last), 0, ZEROING_STEP);
    } else if (LIKELY(bytes < LEAST_BLANK_SLOT)) {
        memset((void *)slot, 0, bytes);
    } else {
        blank_zero(range_at(slot, bytes));
    }
    atomic_signal_fence(memory_order_release); /* as in bin_take */
    atomic_store_explicit(state, allocated_state(slot), memory_order_relaxed);
    return (void *)slot;
}

void cache_prepare(struct cache *cache, enum cache_use use)
{
    if (cache_is_prepared(cache))
        return;
    cache->use = use;
    cache->is_prepared = true;
}

/* A bin that is being moved has its top below its bottom. */
static size_t bin_count(const struct bin *bin)
{
    return bin->top > bin->bottom ? (size_t)(bin->top - bin->bottom) : 0;
}

/* The bin is empty meanwhile, so the child of a fork never finds a slot in two places. */
static void return_oldest(struct bin *bin, unsigned class, size_t count)
{
    ASSERT(count <= bin_count(bin));
    if (count == 0)
        return;
    size_t kept = bin_count(bin) - count;
    bin->top = bin->bottom;
    small_return(class, bin->bottom, count);
    copy_addresses(bin->bottom, bin->bottom + count, kept);
    atomic_signal_fence(memory_order_release);
    bin->top = bin->bottom + kept;
}

static void move_bin(struct cache *cache, unsigned class, uint32_t capacity)
{
    struct bin *bin = &cache->bins.of[class];
    uintptr_t *bottom = cache->slots + cache->slots_taken;
    const size_t count = bin_count(bin);
    cache->slots_taken += capacity;
    bitmap_claim(cache->roomy, class);
    copy_addresses(bottom, bin->bottom, count);
    atomic_signal_fence(memory_order_release);
    bin->bottom = bottom;
    atomic_signal_fence(memory_order_release);
    *bin = (struct bin){.top = bottom + count,
                        .bottom = bottom,
                        .limit = cache->admits_frees ? bottom + capacity : NULL,
                        .slot_bytes = size_classes[class].slot_bytes,
                        .capacity = capacity};
}

static void try_growing(struct cache *cache, unsigned class)
{
    const size_t slot_bytes = size_classes[class].slot_bytes, now = cache->bins.of[class].capacity;
    if (now == MOST_SLOTS || (now >= FEWEST_SLOTS && (now + 1) * slot_bytes > BIN_BYTES))
        return;
    const size_t most = max_size(FEWEST_SLOTS, min_size(BIN_BYTES / slot_bytes, MOST_SLOTS));
    const size_t capacity = min_size(max_size(now * GROWTH_FACTOR, 1), most);
    const size_t added = (capacity - now) * slot_bytes, room = cache->room + added;
    /* cache_mark reads one past a full bin. */
    if ((room > LEAST_ROOM && room * caches_with_room > SHARED_ROOM) ||
        cache->slots_taken + capacity >= CACHE_SLOTS) {
        if (++cache->refusals == MOST_REFUSALS)
            cache_flush(cache);
        return;
    }
    if (!cache->room)
        caches_with_room++;
    total_room += added;
    cache->room = room;
    move_bin(cache, class, (uint32_t)capacity);
}

size_t cache_refill_bytes(const struct cache *cache, unsigned class)
{
    return max_size(cache->bins.of[class].capacity / 2, 1) * size_classes[class].slot_bytes;
}

static bool refill(struct bin *bin, unsigned class)
{
    const size_t wanted = (bin->capacity + 1) / 2;
    const size_t count = small_take(class, COMMON_POOL, bin->bottom + wanted, wanted);
    if (count < wanted)
        copy_addresses(bin->bottom, bin->bottom + wanted - count, count);
    bin->top = bin->bottom + count;
    return count > 0;
}

void *cache_allocate(struct cache *cache, unsigned class)
{
    ASSERT(cache_is_prepared(cache));
    struct bin *bin = &cache->bins.of[class];
    if (!bin_is_empty(bin))
        return bin_allocate(bin);
    try_growing(cache, class);
    uintptr_t slot;
    struct bin passing = {
        .bottom = &slot, .slot_bytes = size_classes[class].slot_bytes, .capacity = 1};
    if (!bin->capacity)
        bin = &passing;
    return refill(bin, class) ? bin_allocate(bin) : NULL;
}

static void admit_frees(struct cache *cache, bool admits)
{
    cache->admits_frees = admits;
    FOR_EACH_ROOMY_CLASS (class, cache) {
        struct bin *bin = &cache->bins.of[class];
        bin->limit = admits ? bin->bottom + bin->capacity : NULL;
    }
}

void cache_free(struct cache *cache, uintptr_t block)
{
    ASSERT(cache_is_prepared(cache));
    const unsigned class = unit_at(block).class;
    struct bin *bin = &cache->bins.of[class];
    if (marks.births_are_black)
        marks_blacken_slot(range_at(block, size_classes[class].slot_bytes));
    else if (!cache->admits_frees && cache->use == CACHE_FOR_ALL)
        admit_frees(cache, true);
    if (bin_count(bin) == bin->capacity)
        try_growing(cache, class);
    if (!bin->capacity) {
        slot_set_state(block, 0);
        small_return(class, &block, 1);
        return;
    }
    if (bin_count(bin) == bin->capacity)
        return_oldest(bin, class, (bin_count(bin) + 1) / 2);
    bin_free(bin, block);
}

/* The next owner may begin while births are black. */
void cache_flush(struct cache *cache)
{
    FOR_EACH_ROOMY_CLASS (class, cache) {
        struct bin *bin = &cache->bins.of[class];
        return_oldest(bin, class, bin_count(bin));
        bin->top = NULL;
        atomic_signal_fence(memory_order_release);
        *bin = (struct bin){0};
    }
    bitmap_clear_words(cache->roomy, COUNT_OF(cache->roomy));
    const size_t room = cache->room;
    cache->room = cache->slots_taken = cache->refusals = 0;
    cache->admits_frees = false;
    if (room) {
        total_room -= room;
        caches_with_room--;
    }
}

size_t cache_bytes(const struct cache *cache)
{
    size_t bytes = 0;
    FOR_EACH_ROOMY_CLASS (class, cache)
        bytes += bin_count(&cache->bins.of[class]) * cache->bins.of[class].slot_bytes;
    return bytes;
}

size_t caches_room(void)
{
    return total_room;
}

static void mark(uintptr_t slot, const struct bin *bin)
{
    if (marks.births_are_black)
        marks_blacken_slot(range_at(slot, bin->slot_bytes));
    else
        slot_mark(slot);
}

void cache_mark(struct cache *cache)
{
    FOR_EACH_ROOMY_CLASS (class, cache) {
        const struct bin *bin = &cache->bins.of[class];
        for (const uintptr_t *slot = bin->bottom; slot < bin->top; slot++)
            mark(*slot, bin);
        /* The entry at the top is half pushed or half popped if its slot is free. Otherwise it is
         * a block that the program was given, and may have lost, or one whose span has gone. */
        if (heap_contains(*bin->top) && unit_at(*bin->top).class == class && !slot_state(*bin->top))
            mark(*bin->top, bin);
    }
    if (marks.births_are_black)
        admit_frees(cache, false);
}

void cache_check(const struct cache *cache)
{
    for (unsigned class = FIRST_SMALL_CLASS; CHECKING && class < CLASS_LARGE; class ++) {
        const struct bin *bin = &cache->bins.of[class];
        ASSERT(bin->bottom <= bin->top && bin_count(bin) <= bin->capacity);
        ASSERT(!bin->capacity == !bitmap_get(cache->roomy, class));
        for (const uintptr_t *slot = bin->bottom; slot < bin->top; slot++)
            ASSERT(unit_at(*slot).class == class && slot_around(*slot).start == *slot &&
                   !slot_state(*slot));
    }
}
