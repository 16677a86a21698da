#include "spans/large.h"

#include <string.h>

#include "barrier/barrier.h"
#include "heap/marks.h"
#include "heap/tables.h"
#include "os/memory.h"
#include "spans/sweep.h"
#include "spans/units.h"

static struct lock lock = LOCK_OF(RANK_SIZE_CLASS);

static size_t units_for(size_t size, enum block_kind kind)
{
    return (size + slack_of_kind(kind) + UNIT_BYTES - 1) >> UNIT_SHIFT;
}

static enum realm realm_of_span(size_t first)
{
    return realm_of_kind(heap.spans[first].kind);
}

static void set_untouched(struct span *span, size_t pages)
{
    ASSERT(lock_is_held(&lock));
    heap.untouched += (pages - span->untouched_pages) << PAGE_SHIFT;
    span->untouched_pages = (uint32_t)pages;
}

/* Adds units, which the caller has taken, to the end of the span at `first`. */
static void extend(size_t first, size_t old_count, size_t count)
{
    ASSERT(lock_is_held(&lock) && old_count < count);
    struct range added = unit_range(first + old_count, count - old_count);
    heap.spans[first].units = (uint32_t)count;
    heap.spans[first].is_weighed = false;
    heap_assign_units(first + old_count, count - old_count,
                      (struct unit){(uint32_t)first, CLASS_LARGE});
    marks_note_span(first, added);
    *heap_in_use_by(realm_of_span(first)) += range_size(added);
}

uintptr_t large_allocate(size_t size, size_t alignment, enum block_kind kind)
{
    size_t count = units_for(size, kind), first = units_take(count, alignment);
    if (!first)
        return 0;
    struct range block = unit_range(first, count);
    lock_acquire(&lock);
    heap.spans[first].swept_in = sweep_epoch();
    heap.spans[first].kind = (uint8_t)kind;
    heap.spans[first].untouched_pages = 0;
    heap.spans[first].has_own_mapping = false;
    if (marks.births_are_black)
        slot_mark(block.start);
    slot_set_state(block.start, allocated_state(block.start));
    extend(first, 0, count);
    lock_release(&lock);
    barrier_open(block);
    return block.start;
}

/* Takes all but `kept` units from a span, and releases the lock before the slow part. */
static void cut_and_unlock(size_t first, size_t kept)
{
    ASSERT(lock_is_held(&lock) && kept < heap.spans[first].units);
    struct span *span = &heap.spans[first];
    const size_t count = span->units - kept, pages = count << (UNIT_SHIFT - PAGE_SHIFT);
    span->units = (uint32_t)kept;
    span->is_weighed = false;
    if (span->untouched_pages)
        set_untouched(span, span->untouched_pages - min_size(span->untouched_pages, pages));
    heap_assign_units(first + kept, count, (struct unit){.class = CLASS_FREE});
    const bool has_own_mapping = span->has_own_mapping;
    lock_release(&lock);
    if (has_own_mapping) /* to be mapped anew, so that the kernel joins it to its neighbours again
                          */
        barrier_cede(unit_range(first + kept, count), CEDED_TAKEN);
    units_release(first + kept, count);
}

bool large_resize(uintptr_t block, size_t size)
{
    ASSERT(unit_at(block).class == CLASS_LARGE && realm_at(block) == REALM_MALLOC);
    size_t first = unit_index(block), old_count = heap.spans[first].units,
           count = units_for(size, KIND_PLAIN);
    if (count < old_count) {
        heap.in_use -= (old_count - count) << UNIT_SHIFT;
        lock_acquire(&lock);
        cut_and_unlock(first, count);
    } else if (count > old_count) {
        if (!units_take_at(first + old_count, count - old_count))
            return false;
        lock_acquire(&lock);
        extend(first, old_count, count);
        lock_release(&lock);
        barrier_open(unit_range(first + old_count, count - old_count));
    }
    return true;
}

static void copy_part(struct range part, void *distance)
{
    const struct range target = range_at(part.start + *(uintptr_t *)distance, range_size(part));
    os_populate(target);
    memcpy((void *)target.start, (const void *)part.start, range_size(part));
}

void large_copy(uintptr_t target, struct range source)
{
    uintptr_t distance = target - source.start;
    if (ceded_any(source)) /* a file's pages need not be resident */
        copy_part(source, &distance);
    else
        os_visit_touched(source, copy_part, &distance);
}

static void copy_what_has_stayed(struct range pages, void *distance)
{
    for (uintptr_t page = pages.start; page < pages.end; page += PAGE_BYTES) {
        const char *bytes = (const char *)page;
        if (bytes[0] || memcmp(bytes, bytes + 1, PAGE_BYTES - 1) != 0)
            memcpy((void *)(page + *(uintptr_t *)distance), bytes, PAGE_BYTES);
    }
}

/* A cycle begins with a handshake, which waits for the caller. */
uintptr_t large_move(uintptr_t block, size_t size)
{
    const struct range source = slot_around(block);
    if (!tables_are_at_rest() || ceded_any(source) || !units_can_move())
        return 0;
    const uintptr_t target = large_allocate(size, BLOCK_ALIGNMENT, KIND_PLAIN);
    if (!target)
        return 0;
    if (!os_discard(range_at(target, range_size(source)))) {
        large_free(target);
        return 0;
    }
    heap.spans[unit_index(target)].has_own_mapping = true;
    if (!os_move(target, source))
        os_visit_touched(source, copy_what_has_stayed, &(uintptr_t){target - block});
    large_free(block);
    return target;
}

void large_note_growth(uintptr_t block, size_t old_bytes)
{
    ASSERT(old_bytes >= LEAST_MOVED && old_bytes % UNIT_BYTES == 0);
    const struct range added = {align_up(block + old_bytes, HUGE_PAGE_BYTES),
                                align_down(slot_around(block).end, HUGE_PAGE_BYTES)};
    const struct range sample = range_at(block + old_bytes / 2, MIB);
    if (!range_is_empty(added) && !os_count_absent_pages(sample) && os_allow_huge_pages(added))
        heap.spans[unit_index(block)].has_own_mapping = true;
}

bool large_free(uintptr_t block)
{
    size_t first = unit_index(block);
    lock_acquire(&lock);
    if (!realm_has_block_at(realm_at(block), block)) {
        lock_release(&lock);
        return false;
    }
    slot_set_state(block, 0);
    *heap_in_use_by(realm_of_span(first)) -= (size_t)heap.spans[first].units << UNIT_SHIFT;
    cut_and_unlock(first, 0);
    return true;
}

static bool starts_at(size_t first)
{
    const struct unit unit = heap.units[first];
    return unit.class == CLASS_LARGE && unit.first == first;
}

void large_sweep(size_t first)
{
    ASSERT(tables_are_being_read());
    struct span *span = &heap.spans[first];
    uintptr_t block = unit_range(first, 0).start;
    lock_acquire_politely(&lock);
    if (!starts_at(first) || span->swept_in == sweep_epoch()) {
        lock_release(&lock);
        return;
    }
    span->swept_in = sweep_epoch(); /* a sweeper may come late, when the marks are gone */
    if (realm_of_span(first) != sweep_realm() || !sweep_condemns(block)) {
        lock_release(&lock);
        return;
    }
    sweep_tell_follower(block);
    slot_set_state(block, 0);
    sweep_count_reclaimed(1, (size_t)span->units << UNIT_SHIFT);
    cut_and_unlock(first, 0);
}

/* The kernel is asked without the lock. Returns the units of the span, or 0 if it has gone. */
static size_t weigh(size_t first, enum weighing which)
{
    struct span *span = &heap.spans[first];
    lock_acquire_politely(&lock);
    const size_t count = starts_at(first) ? span->units : 0;
    const bool is_known_full = span->is_weighed && !span->untouched_pages;
    const bool is_guest = realm_of_span(first) == REALM_GUEST;
    lock_release(&lock);
    if (!count || is_guest || (which == WEIGH_DOUBTFUL && is_known_full))
        return count;

    const struct range block = unit_range(first, count);
    const size_t absent = os_count_absent_pages(block);
    lock_acquire(&lock);
    if (starts_at(first) && span->units == count && realm_of_span(first) == REALM_MALLOC) {
        /* A block that is nearly full counts as full, and need not be asked about again. */
        set_untouched(span, absent << PAGE_SHIFT > range_size(block) / 4 ? absent : 0);
        span->is_weighed = true;
    }
    lock_release(&lock);
    return count;
}

void large_weigh(enum weighing which)
{
    ASSERT(tables_are_being_read());
    for (size_t index = 0; index < heap.extent >> UNIT_SHIFT;)
        index += starts_at(index) ? max_size(weigh(index, which), 1) : 1;
}

void large_at_fork(enum fork_stage stage)
{
    lock_at_fork(&lock, stage);
}
