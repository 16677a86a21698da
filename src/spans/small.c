#include "spans/small.h"

#include <string.h>

#include "arch/peek.h"
#include "barrier/barrier.h"
#include "heap/marks.h"
#include "spans/sweep.h"
#include "spans/units.h"

enum { FREE_WORDS_PER_UNIT = UNIT_BYTES / SMALLEST_SLOT / WORD_BITS };

static struct pool {
    _Alignas(64) struct lock lock;
    uint32_t available; /* heads the list of spans that have free slots */
} pools[CLASS_LARGE];

static uint64_t *free_words;
static uint32_t *available_apart; /* the same for each further pool, under the lock of its class */

void small_init(void)
{
    static struct table table;
    free_words = heap_add_side_table(&table, BIT_PER(SMALLEST_SLOT));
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

static void list_add(unsigned class, size_t first)
{
    uint32_t *head = list_of(class, heap.spans[first].pool);
    ASSERT(*head != first);
    heap.spans[first].previous = 0;
    heap.spans[first].next = *head;
    if (*head)
        heap.spans[*head].previous = (uint32_t)first;
    *head = (uint32_t)first;
}

static void list_remove(unsigned class, size_t first)
{
    const struct span *span = &heap.spans[first];
    uint32_t *head = list_of(class, span->pool);
    ASSERT(*head);
    *(span->previous ? &heap.spans[span->previous].next : head) = span->next;
    if (span->next)
        heap.spans[span->next].previous = span->previous;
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
    size_t first = units_take_dense(shape->units);
    if (!first)
        return false;

    struct span *span = &heap.spans[first];
    span->units = shape->units;
    span->pool = pool;
    span->is_followed = false;
    span->free_slots = shape->slots;
    span->swept_in = sweep_epoch();
    set_all_free(shape, first);
    list_add(class, first);
    heap_assign_units(first, shape->units, (struct unit){(uint32_t)first, class});
    marks_note_span(first, unit_range(first, shape->units));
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
    if (span->free_slots == size_classes[class].slots && (span->previous || span->next)) {
        list_remove(class, first);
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
            const size_t index = class_slot_at(shape, offset + BLOCK_ALIGNMENT);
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
    if (span->free_slots == 0)
        list_remove(class, first);
    return count;
}

size_t small_take(unsigned class, uint16_t pool, uintptr_t *end, size_t wanted)
{
    ASSERT(class >= FIRST_SMALL_CLASS && class < CLASS_LARGE && wanted);
    struct range roomy = {0};
    size_t taken = 0;
    lock_acquire(&pools[class].lock);
    const uint32_t *available = list_of(class, pool);
    while (taken < wanted && (*available || (taken == 0 && make_span(class, pool)))) {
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

    for (size_t i = 1; marks.are_held && i <= taken; i++)
        marks_blacken_slot(range_at(*(end - i), size_classes[class].slot_bytes));
    heap.in_use += taken * size_classes[class].slot_bytes;
    if (!range_is_empty(roomy))
        barrier_open(roomy);
    return taken;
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
    heap.in_use -= count * shape->slot_bytes;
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

void small_check(void)
{
    for (unsigned class = FIRST_SMALL_CLASS; CHECKING && class < CLASS_LARGE; class ++) {
        ASSERT(!pools[class].lock.holder);
        for (uint32_t previous = 0, first = pools[class].available; first;
             previous = first, first = heap.spans[first].next) {
            ASSERT(heap.spans[first].previous == previous);
            check_span(class, first);
        }
    }
}

void small_at_fork(enum fork_stage stage)
{
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++)
        lock_at_fork(&pools[class].lock, stage);
}
