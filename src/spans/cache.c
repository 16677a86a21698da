#include "spans/cache.h"

#include "heap/marks.h"
#include "spans/small.h"

enum { BIN_BYTES = 32 * 1024, FEWEST_SLOTS = 2, MOST_SLOTS = 128 };

struct bins no_bins;
THREAD_LOCAL struct bins *volatile current_bins = &no_bins;

static size_t capacity_of(unsigned class)
{
    return max_size(FEWEST_SLOTS, min_size(BIN_BYTES / size_classes[class].slot_bytes, MOST_SLOTS));
}

void *hand_out_long_slot(uintptr_t slot, size_t bytes)
{
    return hand_out_zeroed((uintptr_t)memset((void *)slot, 0, bytes));
}

void cache_prepare(struct cache *cache, enum cache_use use)
{
    if (cache_is_prepared(cache))
        return;
    cache->use = use;
    uintptr_t *next = cache->slots;
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++) {
        cache->bins.of[class] =
            (struct bin){.top = next, .bottom = next, .slot_bytes = size_classes[class].slot_bytes};
        next += capacity_of(class);
    }
    if (next >= cache->slots + CACHE_SLOTS) /* cache_mark reads one past a full bin */
        __builtin_trap();
}

size_t cache_refill_bytes(unsigned class)
{
    return capacity_of(class) / 2 * size_classes[class].slot_bytes;
}

bool cache_refill(struct cache *cache, unsigned class)
{
    ASSERT(cache_is_prepared(cache) && bin_is_empty(&cache->bins.of[class]));
    struct bin *bin = &cache->bins.of[class];
    size_t wanted = capacity_of(class) / 2;
    size_t count = small_take(class, COMMON_POOL, bin->bottom + wanted, wanted);
    if (count < wanted)
        memmove(bin->bottom, bin->bottom + wanted - count, count * sizeof *bin->bottom);
    bin->top = bin->bottom + count;
    return count > 0;
}

static size_t bin_count(const struct bin *bin)
{
    return (size_t)(bin->top - bin->bottom);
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
    memmove(bin->bottom, bin->bottom + count, kept * sizeof *bin->bottom);
    atomic_signal_fence(memory_order_release);
    bin->top = bin->bottom + kept;
}

static void admit_frees(struct cache *cache, bool admits)
{
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++) {
        struct bin *bin = &cache->bins.of[class];
        bin->limit = admits ? bin->bottom + capacity_of(class) : NULL;
    }
}

void cache_free(struct cache *cache, uintptr_t block)
{
    ASSERT(cache_is_prepared(cache));
    const unsigned class = unit_at(block).class;
    struct bin *bin = &cache->bins.of[class];
    if (marks.are_held)
        marks_blacken_slot(range_at(block, bin->slot_bytes));
    else if (!bin->limit && cache->use == CACHE_FOR_ALL)
        admit_frees(cache, true);
    if (bin_count(bin) == capacity_of(class))
        return_oldest(bin, class, (bin_count(bin) + 1) / 2);
    bin_free(bin, block);
}

/* The next owner may begin while the marks are held. */
void cache_flush(struct cache *cache)
{
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++)
        return_oldest(&cache->bins.of[class], class, bin_count(&cache->bins.of[class]));
    admit_frees(cache, false);
}

size_t cache_bytes(const struct cache *cache)
{
    size_t bytes = 0;
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++)
        bytes += bin_count(&cache->bins.of[class]) * cache->bins.of[class].slot_bytes;
    return bytes;
}

static void mark(uintptr_t slot, const struct bin *bin)
{
    if (marks.are_held)
        marks_blacken_slot(range_at(slot, bin->slot_bytes));
    else
        slot_mark(slot);
}

void cache_mark(struct cache *cache)
{
    if (!cache_is_prepared(cache))
        return;
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++) {
        const struct bin *bin = &cache->bins.of[class];
        for (const uintptr_t *slot = bin->bottom; slot < bin->top; slot++)
            mark(*slot, bin);
        /* The entry at the top is half pushed or half popped if its slot is free. Otherwise it is
         * a block that the program was given, and may have lost, or one whose span has gone. */
        if (heap_contains(*bin->top) && unit_at(*bin->top).class == class && !slot_state(*bin->top))
            mark(*bin->top, bin);
    }
    if (marks.are_held)
        admit_frees(cache, false);
}

void cache_check(const struct cache *cache)
{
    for (unsigned class = FIRST_SMALL_CLASS;
         CHECKING && cache_is_prepared(cache) && class < CLASS_LARGE; class ++) {
        const struct bin *bin = &cache->bins.of[class];
        ASSERT(bin->bottom <= bin->top && bin_count(bin) <= capacity_of(class));
        for (const uintptr_t *slot = bin->bottom; slot < bin->top; slot++)
            ASSERT(unit_at(*slot).class == class && slot_around(*slot).start == *slot &&
                   !slot_state(*slot));
    }
}
