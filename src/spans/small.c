#include "spans/small.h"

#include <string.h>

#include "arch/peek.h"
#include "barrier/barrier.h"
#include "heap/marks.h"
#include "os/memory.h"
#include "spans/blank.h"
#include "spans/sweep.h"
#include "spans/units.h"

enum { FREE_WORDS_PER_UNIT = UNIT_BYTES / GRANULE_BYTES / WORD_BITS };

static struct pool {
    _Alignas(64) struct lock lock;
    uint32_t available;           /* heads the list of spans that have free slots, */
    uint32_t trimmed;             /* but for those whose free pages have been given back */
    size_t loose_slots;           /* the free ones of the first list */
    _Atomic size_t counted_bytes; /* about those */
} pools[CLASS_LARGE];

static _Atomic size_t loose_bytes; /* the sum of all that are counted */

/* A sum that is shared must not change at every call. */
#define COUNTING_STEP (512 * KIB)

static uint64_t *free_words;
static uint32_t *available_apart; /* the same for each further pool, under the lock of its class */

void small_init(void)
{
    static struct table table;
    free_words = heap_add_side_table(&table, BIT_PER(GRANULE_BYTES));
    for (size_t class = 0; CHECKING && class < CLASS_LARGE; class ++)
        pools[class].lock.rank = RANK_SIZE_CLASS;
}

bool small_keep_pools(size_t count)
{
    static struct table table;
    table.capacity = count * sizeof *available_apart;
    available_apart = table_grow(&table, table.capacity) ? table.base : NULL;
    return available_apart;
}

static enum realm realm_of_class(unsigned class)
{
    return realm_of_kind(size_classes[class].kind);
}

static uint32_t *list_of(unsigned class, uint16_t pool)
{
    ASSERT(lock_is_held(&pools[class].lock));
    return pool == COMMON_POOL ? &pools[class].available : &available_apart[pool];
}

/* A bit for each slot that is free and in no thread's cache. */
static uint64_t *free_bits(size_t first)
{
    return free_words + first * FREE_WORDS_PER_UNIT;
}

static uint32_t *list_for(unsigned class, const struct span *span)
{
    return span->trimmed_slots ? &pools[class].trimmed : list_of(class, span->pool);
}

static void list_add(unsigned class, size_t first)
{
    uint32_t *head = list_for(class, &heap.spans[first]);
    heap.spans[first].previous = 0;
    heap.spans[first].next = *head;
    if (*head)
        heap.spans[*head].previous = (uint32_t)first;
    *head = (uint32_t)first;
}

static void list_remove(unsigned class, size_t first)
{
    const struct span *span = &heap.spans[first];
    uint32_t *head = list_for(class, span);
    ASSERT(*head);
    *(span->previous ? &heap.spans[span->previous].next : head) = span->next;
    if (span->next)
        heap.spans[span->next].previous = span->previous;
}

static void count_loose(unsigned class, ptrdiff_t slots)
{
    struct pool *pool = &pools[class];
    pool->loose_slots += (size_t)slots;
    const size_t bytes = pool->loose_slots * size_classes[class].slot_bytes,
                 counted = pool->counted_bytes;
    if (LIKELY(bytes - counted + COUNTING_STEP < 2 * COUNTING_STEP))
        return;
    loose_bytes += bytes - counted;
    pool->counted_bytes = bytes;
}

static void set_trimmed(unsigned class, size_t first, bool is_trimmed)
{
    struct span *span = &heap.spans[first];
    ASSERT(span->free_slots && span->pool == COMMON_POOL && is_trimmed == !span->trimmed_slots);
    list_remove(class, first);
    span->trimmed_slots = is_trimmed ? span->free_slots : 0;
    list_add(class, first);
    count_loose(class, is_trimmed ? -(ptrdiff_t)span->free_slots : span->free_slots);
}

static void set_all_free(const struct size_class *shape, size_t first)
{
    for (size_t slot = 0; slot < shape->slots; slot += WORD_BITS)
        free_bits(first)[slot / WORD_BITS] =
            shape->slots - slot < WORD_BITS ? bit_in_word(shape->slots) - 1 : ~(uint64_t)0;
}

static bool make_span(unsigned class, uint16_t pool)
{
    ASSERT(lock_is_held(&pools[class].lock));
    const struct size_class *shape = &size_classes[class];
    const bool may_be_sparse = shape->slot_bytes >= LEAST_BLANK_SLOT;
    size_t first =
        may_be_sparse ? units_take(shape->units, UNIT_BYTES) : units_take_dense(shape->units);
    if (!first)
        return false;

    struct span *span = &heap.spans[first];
    span->units = shape->units;
    span->pool = pool;
    span->is_followed = false;
    span->trimmed_slots = 0;
    span->free_slots = shape->slots;
    count_loose(class, shape->slots);
    if (may_be_sparse)
        units_note_blank(unit_range(first, shape->units));
    span->swept_in = sweep_epoch();
    set_all_free(shape, first);
    heap_assign_units(first, shape->units, (struct unit){(uint32_t)first, class});
    marks_note_span(first, unit_range(first, shape->units));
    list_add(class, first);
    return true;
}

/* Counts slots whose free bits were just set. An empty span is given up, unless it is the only
 * one available: that would be made again at once. */
static void add_free_slots(unsigned class, size_t first, size_t count)
{
    ASSERT(lock_is_held(&pools[class].lock));
    ASSERT(count && heap.spans[first].free_slots + count <= size_classes[class].slots);
    struct span *span = &heap.spans[first];
    if (span->free_slots == 0)
        list_add(class, first);
    span->free_slots += (uint32_t)count;
    const size_t slots = size_classes[class].slots;
    if (!span->trimmed_slots)
        count_loose(class, (ptrdiff_t)count);
    else if (span->free_slots == slots || span->free_slots - span->trimmed_slots > slots / 4)
        set_trimmed(class, first, false);
    if (span->free_slots == slots && (span->previous || span->next)) {
        list_remove(class, first);
        count_loose(class, -(ptrdiff_t)slots);
        heap_assign_units(first, span->units, (struct unit){.class = CLASS_FREE});
        units_release(first, span->units);
    }
}

/* The usual fate of a young span. Returns how many blocks it freed. */
static size_t sweep_if_all_white(const struct size_class *shape, size_t first)
{
    const struct range memory = unit_range(first, shape->units);
    const size_t start = granule_index(memory.start), end = granule_index(memory.end);
    if (bitmap_find(marks.bits, start, end, true) < end)
        return 0;
    size_t blocks = 0;
    for (size_t granule = start; granule < end; granule += WORD_BITS)
        blocks += count_bits(states_with(granule, STATE_ALLOCATED));
    if (blocks + heap.spans[first].free_slots != shape->slots)
        return 0;
    memset((void *)&heap.states[start], 0, end - start);
    set_all_free(shape, first);
    return blocks;
}

/* Only the sweeper can touch a white block's state, since the program has no pointer to it. */
static void sweep(unsigned class, size_t first)
{
    ASSERT(lock_is_held(&pools[class].lock));
    ASSERT(heap.spans[first].swept_in != sweep_epoch());
    if (realm_of_class(class) != sweep_realm()) {
        heap.spans[first].swept_in = sweep_epoch();
        return;
    }
    const struct size_class *shape = &size_classes[class];
    const size_t slot_bytes = shape->slot_bytes;
    const struct range memory = unit_range(first, heap.spans[first].units);
    const bool is_plain = sweep_frees_all_white() && !ceded_any(memory);
    const size_t start = granule_index(memory.start), end = granule_index(memory.end);
    uint64_t *const bits = free_bits(first);
    const bool is_followed = heap.spans[first].is_followed;
    size_t reclaimed = is_plain && !is_followed ? sweep_if_all_white(shape, first) : 0;
    for (size_t granule = reclaimed ? end : start; granule < end; granule += WORD_BITS) {
        uint64_t blocks = states_with(granule, STATE_ALLOCATED);
        if (is_plain)
            blocks &= ~marks.bits[granule / WORD_BITS];
        for (; blocks; blocks &= blocks - 1) {
            const size_t offset = (granule - start + lowest_bit(blocks)) * GRANULE_BYTES;
            const size_t index = class_slot_at(shape, offset + LAST_SLOT_START);
            const uintptr_t slot = memory.start + index * slot_bytes;
            if (!is_plain && !(sweep_condemns(slot) && ceded_restore(range_at(slot, slot_bytes))))
                continue;
            if (UNLIKELY(is_followed))
                sweep_tell_follower(slot);
            slot_set_state(slot, 0);
            bits[index / WORD_BITS] |= bit_in_word(index);
            reclaimed++;
        }
    }
    heap.spans[first].swept_in = sweep_epoch();
    if (reclaimed) {
        sweep_count_reclaimed(reclaimed, reclaimed * slot_bytes);
        add_free_slots(class, first, reclaimed);
    }
}

static size_t take_from(unsigned class, size_t first, uintptr_t *end, size_t wanted)
{
    ASSERT(lock_is_held(&pools[class].lock));
    ASSERT(heap.spans[first].free_slots && heap.spans[first].swept_in == sweep_epoch());
    struct span *span = &heap.spans[first];
    const size_t slot_bytes = size_classes[class].slot_bytes;
    const size_t count = min_size(wanted, span->free_slots);
    const uintptr_t *last = end - count;
    uintptr_t base = unit_range(first, 0).start;
    for (uint64_t *word = free_bits(first); end > last; word++, base += WORD_BITS * slot_bytes) {
        uint64_t bits = *word;
        for (; bits && end > last; bits &= bits - 1)
            *--end = base + lowest_bit(bits) * slot_bytes;
        *word = bits;
    }
    span->free_slots -= (uint32_t)count;
    count_loose(class, -(ptrdiff_t)count);
    if (span->free_slots == 0)
        list_remove(class, first);
    return count;
}

static bool find_span(unsigned class, uint16_t pool)
{
    if (pool != COMMON_POOL || !pools[class].trimmed)
        return make_span(class, pool);
    set_trimmed(class, pools[class].trimmed, false);
    return true;
}

size_t small_take(unsigned class, uint16_t pool, uintptr_t *end, size_t wanted)
{
    ASSERT(class >= FIRST_SMALL_CLASS && class < CLASS_LARGE && wanted);
    struct range roomy = {0};
    size_t taken = 0;
    lock_acquire(&pools[class].lock);
    const uint32_t *available = list_of(class, pool);
    while (taken < wanted && (*available || (taken == 0 && find_span(class, pool)))) {
        size_t first = *available;
        const struct span *span = &heap.spans[first];
        if (span->swept_in != sweep_epoch()) {
            sweep(class, first);
            continue;
        }
        if (span->free_slots * 2 > size_classes[class].slots)
            roomy = unit_range(first, span->units);
        taken += take_from(class, first, end - taken, wanted - taken);
    }
    lock_release(&pools[class].lock);

    for (size_t i = 1; marks.births_are_black && i <= taken; i++)
        marks_blacken_slot(range_at(*(end - i), size_classes[class].slot_bytes));
    *heap_in_use_by(realm_of_class(class)) += taken * size_classes[class].slot_bytes;
    if (!range_is_empty(roomy))
        barrier_open(roomy);
    return taken;
}

static void trim_span(unsigned class, size_t first)
{
    const struct size_class *shape = &size_classes[class];
    const struct range memory = unit_range(first, shape->units);
    const bitmap_word *bits = (const bitmap_word *)free_bits(first);
    for (struct run run = {0};
         !ceded_any(memory) && bitmap_next_run(bits, &run, shape->slots, true);) {
        const uintptr_t end =
            run.end == shape->slots ? memory.end : memory.start + run.end * shape->slot_bytes;
        const struct range pages = {
            align_up(memory.start + run.first * shape->slot_bytes, PAGE_BYTES),
            align_down(end, PAGE_BYTES)};
        if (!range_is_empty(pages) && os_discard(pages))
            blank_note(pages, true);
    }
    set_trimmed(class, first, true);
}

/* Spares the span at the head of the list, which is in use. Returns whether more are left. */
static bool trim_some(unsigned class)
{
    enum { SPANS_AT_A_TIME = 4 };
    lock_acquire_politely(&pools[class].lock);
    const uint32_t head = pools[class].available;
    for (int i = 0; i < SPANS_AT_A_TIME && head && heap.spans[head].next; i++)
        trim_span(class, heap.spans[head].next);
    const bool are_more_left = head && heap.spans[head].next;
    lock_release(&pools[class].lock);
    return are_more_left;
}

static void trim_loosest_class(void)
{
    unsigned loosest = FIRST_SMALL_CLASS;
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++)
        if (pools[class].counted_bytes > pools[loosest].counted_bytes)
            loosest = class;
    trim_some(loosest);
}

void small_trim(void)
{
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++)
        while (trim_some(class))
            continue;
}

void small_return(unsigned class, const uintptr_t *slots, size_t count)
{
    ASSERT(count && unit_at(*slots).class == class);
    const struct size_class *shape = &size_classes[class];
    lock_acquire(&pools[class].lock);
    for (size_t i = 0; i < count;) {
        size_t first = unit_at(slots[i]).first, before = i;
        struct range memory = unit_range(first, shape->units);
        uint64_t *bits = free_bits(first);
        for (; i < count && range_contains(memory, slots[i]); i++) {
            size_t index = class_slot_at(shape, slots[i] - memory.start);
            bits[index / WORD_BITS] |= bit_in_word(index);
        }
        add_free_slots(class, first, i - before);
    }
    lock_release(&pools[class].lock);
    *heap_in_use_by(realm_of_class(class)) -= count * shape->slot_bytes;
    if (UNLIKELY(loose_bytes > units_spare_bytes()))
        trim_loosest_class();
}

void small_sweep(unsigned class, size_t first)
{
    lock_acquire_politely(&pools[class].lock);
    struct unit unit = heap.units[first];
    if (unit.class == class && unit.first == first && heap.spans[first].swept_in != sweep_epoch())
        sweep(class, first);
    lock_release(&pools[class].lock);
}

static void check_span(unsigned class, size_t first)
{
    const struct size_class *shape = &size_classes[class];
    ASSERT(unit_numbered(first).class == class && unit_numbered(first).first == first);
    size_t free_slots = 0;
    for (size_t index = 0; index < shape->slots; index++) {
        const bool is_free = free_bits(first)[index / WORD_BITS] & bit_in_word(index);
        ASSERT(!is_free || !slot_state(unit_range(first, 0).start + index * shape->slot_bytes));
        free_slots += is_free;
    }
    ASSERT(free_slots && free_slots == heap.spans[first].free_slots);
}

/* Returns the free slots. */
static size_t check_list(unsigned class, uint32_t head, bool is_trimmed)
{
    size_t free_slots = 0;
    for (uint32_t previous = 0, first = head; first;
         previous = first, first = heap.spans[first].next) {
        ASSERT(heap.spans[first].previous == previous);
        ASSERT(is_trimmed == (heap.spans[first].trimmed_slots != 0));
        check_span(class, first);
        free_slots += heap.spans[first].free_slots;
    }
    return free_slots;
}

void small_check(void)
{
    for (unsigned class = FIRST_SMALL_CLASS; CHECKING && class < CLASS_LARGE; class ++) {
        ASSERT(!pools[class].lock.holder);
        const size_t loose_slots = check_list(class, pools[class].available, false);
        ASSERT(available_apart || loose_slots == pools[class].loose_slots);
        check_list(class, pools[class].trimmed, true);
    }
}

/* Returns 0 after the last. A span that was being made or given up is passed over. */
static size_t whole_span_after(unsigned class, size_t previous)
{
    const size_t units = size_classes[class].units, end = heap.extent >> UNIT_SHIFT;
    for (size_t first = previous + 1; first + units <= end; first++) {
        const struct unit head = heap.units[first], tail = heap.units[first + units - 1];
        if (head.class == class && head.first == first && tail.first == first)
            return first;
    }
    return 0;
}

/* A class's lists and counts follow from the free bits, each of which is right at any moment. */
static void rebuild_lists(unsigned class)
{
    struct pool *pool = &pools[class];
    lock_acquire(&pool->lock);
    pool->available = pool->trimmed = 0;
    count_loose(class, -(ptrdiff_t)pool->loose_slots);
    for (size_t first = 0; (first = whole_span_after(class, first));)
        *list_of(class, heap.spans[first].pool) = 0;
    for (size_t first = 0; (first = whole_span_after(class, first));) {
        struct span *span = &heap.spans[first];
        span->trimmed_slots = 0;
        span->free_slots = (uint32_t)bitmap_count((const bitmap_word *)free_bits(first), 0,
                                                  size_classes[class].slots);
        count_loose(class, span->free_slots);
        if (span->free_slots)
            list_add(class, first);
    }
    lock_release(&pool->lock);
}

void small_at_fork(enum fork_stage stage)
{
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++) {
        const bool is_torn = stage == FORK_CHILD && lock_was_cut_short(&pools[class].lock);
        lock_at_fork(&pools[class].lock, stage);
        if (is_torn)
            rebuild_lists(class);
    }
}
