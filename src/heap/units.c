#include "heap/units.h"

#include <string.h>

#include "heap/foreign.h"
#include "heap/heap.h"

#define UNITS(bytes) ((bytes) >> UNIT_SHIFT)

enum {
    HINTS = 32,
    ALWAYS_KEPT = UNITS(32 * MIB), /* idle units that only age sends back; also the longest run */
    PURGE_STEP = UNITS(4 * MIB),   /* bounds what one call spends on aged units */
    CALLS_PER_CLOCK_CHECK = 16,
    HUGE_UNITS = UNITS(HUGE_PAGE_BYTES),
    LEAST_FOR_HUGE_PAGES = UNITS(12 * MIB), /* in use, so that a half-used one adds little */
    MOST_HUGE_RUNS = 1024,                  /* each takes two of the kernel's mappings */
};
#define AGE_LIMIT SECOND

static struct {
    struct lock lock;
    bitmap_word *free;
    bitmap_word *stale;      /* may hold old contents; a unit keeps the bit when it is taken */
    bitmap_word *idle;       /* free and stale */
    bitmap_word *aged;       /* idle since before the last ageing */
    size_t hints[HINTS + 1]; /* no free run of n units starts below hints[n] */
    size_t used;
    size_t huge_runs, huge_end;
    _Atomic size_t idle_count, expected_demand;
    uint64_t calls, aged_at;
} units;

void units_init(void)
{
    static struct table free, stale, idle, aged;
    units.free = heap_add_side_table(&free, BIT_PER(UNIT_BYTES));
    units.stale = heap_add_side_table(&stale, BIT_PER(UNIT_BYTES));
    units.idle = heap_add_side_table(&idle, BIT_PER(UNIT_BYTES));
    units.aged = heap_add_side_table(&aged, BIT_PER(UNIT_BYTES));
}

static size_t unit_count(void)
{
    return UNITS(heap.extent);
}

static void leave_idle(size_t first, size_t end)
{
    units.idle_count -= bitmap_count(units.idle, first, end);
    bitmap_fill(units.idle, first, end, false);
    bitmap_fill(units.aged, first, end, false);
}

/* Gives back up to `wanted` of the idle units in `which`. It starts at the top, whose units are
 * the last to be taken again. Returns how many it found. */
static size_t purge(const bitmap_word *which, size_t wanted)
{
    size_t found = 0;
    for (size_t end = unit_count(); found < wanted;) {
        end = bitmap_run_start(which, 0, end, false);
        if (end == 0)
            break;
        size_t first = bitmap_run_start(which, end - min_size(end, wanted - found), end, true);
        if (os_discard(unit_range(first, end - first)))
            bitmap_fill(units.stale, first, end, false);
        leave_idle(first, end);
        found += end - first;
    }
    return found;
}

/* No thread keeps time for the heap, so units age as calls come. */
static void age(void)
{
    if (++units.calls % CALLS_PER_CLOCK_CHECK || !units.idle_count)
        return;
    uint64_t now = os_now();
    if (now - units.aged_at < AGE_LIMIT || purge(units.aged, PURGE_STEP) == PURGE_STEP)
        return;
    for (struct run run = {0}; bitmap_next_run(units.idle, &run, unit_count(), true);)
        bitmap_fill(units.aged, run.first, run.end, true);
    units.aged_at = now;
}

static void set_free(size_t first, size_t end)
{
    bitmap_fill(units.free, first, end, true);
    size_t start = bitmap_run_start(units.free, first - min_size(first, HINTS), first, true);
    size_t length =
        bitmap_find(units.free, end, min_size(end + HINTS, unit_count()), false) - start;
    for (size_t n = 1; n <= min_size(length, HINTS); n++)
        units.hints[n] = min_size(units.hints[n], start);
}

/* Makes units up to `end` exist. Unit 0 is never used: the heap's base is not a block's address,
 * and 0 can mean no span. */
static bool grow_to(size_t end)
{
    size_t old = unit_count();
    size_t step = max_size(UNITS(4 * MIB), min_size(old / 8, UNITS(64 * MIB)));
    if (end > UNITS(HEAP_CAPACITY) ||
        (!heap_grow(align_up(max_size(end, old + step) << UNIT_SHIFT, 2 * MIB)) &&
         !heap_grow(end << UNIT_SHIFT)))
        return false;
    set_free(max_size(old, 1), unit_count());
    return true;
}

/* Returns the lowest place for `count` units, which may reach past the end of the heap. */
static size_t first_fit(size_t count)
{
    size_t total = unit_count(), first = max_size(units.hints[min_size(count, HINTS)], 1);
    while (first < total) {
        first = bitmap_find(units.free, first, total, true);
        size_t limit = min_size(first + count, total);
        size_t end = bitmap_find(units.free, first, limit, false);
        if (end == limit)
            break;
        first = end;
    }
    if (count <= HINTS)
        units.hints[count] = first;
    return first;
}

static bool take(size_t first, size_t count)
{
    size_t end = first + count;
    if (end > unit_count() && !grow_to(end))
        return false;
    size_t fresh = count - bitmap_count(units.idle, first, end);
    bitmap_fill(units.free, first, end, false);
    leave_idle(first, end);
    units.used += count;

    /* Idle units that did not fit make way, so that fragments do not add to the peak. */
    if (fresh && units.idle_count > units.used / 16 + PURGE_STEP)
        purge(units.idle, fresh);
    age();
    return true;
}

size_t units_take(size_t count, size_t alignment)
{
    size_t padding = alignment > UNIT_BYTES ? UNITS(alignment) - 1 : 0;
    lock_acquire(&units.lock);
    size_t first = first_fit(count + padding);
    first = unit_index(align_up(unit_range(first, 0).start, alignment));
    if (!take(first, count))
        first = 0;
    lock_release(&units.lock);
    return first;
}

/* A huge page costs one fault in place of 512, and spares the TLB. */
static void fill_with_huge_page(size_t first)
{
    const size_t end = first + HUGE_UNITS;
    if (end > unit_count() || bitmap_find(units.free, first, end, false) < end ||
        bitmap_find(units.stale, first, end, true) < end || units.huge_runs == MOST_HUGE_RUNS)
        return;
    units.huge_runs += first > units.huge_end;
    units.huge_end = max_size(units.huge_end, end);
    os_fill_huge_page(unit_range(first, 0).start);
}

size_t units_take_dense(size_t count)
{
    lock_acquire(&units.lock);
    size_t first = first_fit(count);
    const size_t boundary = align_up(first, HUGE_UNITS);
    if (units.used >= LEAST_FOR_HUGE_PAGES && boundary < first + count &&
        (boundary + HUGE_UNITS <= unit_count() || grow_to(boundary + HUGE_UNITS)))
        fill_with_huge_page(boundary);
    if (!take(first, count))
        first = 0;
    lock_release(&units.lock);
    return first;
}

bool units_take_at(size_t first, size_t count)
{
    lock_acquire(&units.lock);
    size_t limit = min_size(first + count, unit_count());
    bool taken = bitmap_find(units.free, first, limit, false) == limit && take(first, count);
    lock_release(&units.lock);
    return taken;
}

void units_release(size_t first, size_t count)
{
    struct range range = unit_range(first, count);
    if (!foreign_restore(range))
        return; /* unusable, and so never handed out again */
    bool discarded = count >= ALWAYS_KEPT && os_discard(range);

    lock_acquire(&units.lock);
    set_free(first, first + count);
    bitmap_fill(units.stale, first, first + count, !discarded);
    bitmap_fill(units.idle, first, first + count, !discarded);
    units.idle_count += discarded ? 0 : count;
    units.used -= count;

    size_t kept = max_size(ALWAYS_KEPT, units.used) + units.expected_demand;
    if (units.idle_count > kept)
        purge(units.idle, max_size(units.idle_count - kept, PURGE_STEP / 4));
    age();
    lock_release(&units.lock);
}

static void zero(struct range range, void *unused)
{
    (void)unused;
    memset((void *)range.start, 0, range_size(range));
}

void units_zero(struct range range)
{
    struct run run = {.end = unit_index(range.start)};
    while (bitmap_next_run(units.stale, &run, unit_index(range.end), true)) {
        struct range part = unit_range(run.first, run.end - run.first);
        if (range_size(part) < 256 * KIB)
            zero(part, NULL);
        else
            os_visit_touched(part, zero, NULL); /* a big block is often sparse, and stays so */
    }
}

size_t units_idle_bytes(void)
{
    return units.idle_count << UNIT_SHIFT;
}

void units_expect_demand(size_t bytes)
{
    units.expected_demand = UNITS(bytes);
}

bool units_trim(void)
{
    lock_acquire(&units.lock);
    size_t found = purge(units.idle, SIZE_MAX);
    lock_release(&units.lock);
    return found > 0;
}

void units_at_fork(enum fork_stage stage)
{
    lock_at_fork(&units.lock, stage);
}
