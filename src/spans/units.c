#include "spans/units.h"

#include <string.h>

#include "heap/ceded.h"
#include "heap/heap.h"
#include "heap/tables.h"
#include "os/clock.h"
#include "os/memory.h"
#include "spans/blank.h"
#include "spans/holes.h"

#define UNITS(bytes) ((bytes) >> UNIT_SHIFT)

enum {
    HINTS = 32,
    ALWAYS_KEPT = UNITS(32 * MIB), /* idle units that only age sends back; also the longest run */
    PURGE_STEP = UNITS(4 * MIB),   /* bounds what one call spends on aged units */
    LIKE_IDLE_RUNS = 16,
    CALLS_PER_CLOCK_CHECK = 16,
    HUGE_UNITS = UNITS(HUGE_PAGE_BYTES),
    LEAST_FOR_HUGE_PAGES = UNITS(12 * MIB), /* in use, so that a half-used one adds little */
    MOST_HUGE_RUNS = 1024,                  /* each takes two of the kernel's mappings */

    /* Shorter runs are not worth a mapping, until the kernel refuses the program something. */
    LEAST_HOLE = UNITS(8 * MIB),
    LEAST_HOLE_UNDER_LIMIT = UNITS(128 * KIB),
    LEAST_BARE_HOLE = UNITS(32 * MIB),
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
    _Atomic size_t idle_count, expected_demand[REALM_COUNT];
    uint64_t calls, aged_at;
    size_t limit; /* the kernel's on mapped bytes, as last seen; or SIZE_MAX */
    bool stripping_is_due;
    atomic_bool are_locked;
} units = {.lock = LOCK_OF(RANK_UNITS)};

void units_init(void)
{
    static struct table free, stale, idle, aged;
    units.limit = SIZE_MAX;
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
    ASSERT(lock_is_held(&units.lock));
    units.idle_count -= bitmap_count(units.idle, first, end);
    bitmap_fill(units.idle, first, end, false);
    bitmap_fill(units.aged, first, end, false);
}

static size_t expected_demand(void)
{
    size_t count = 0;
    for (size_t realm = 0; realm < REALM_COUNT; realm++)
        count += units.expected_demand[realm];
    return count;
}

static size_t resident_count(void)
{
    return units.used - min_size(units.used, UNITS(heap.untouched));
}

/* For free units that are not idle. */
static void unmap(struct run run)
{
    ASSERT(lock_is_held(&units.lock));
    holes_make(run);
    for (struct run hole = {.end = run.first}; bitmap_next_run(hole_units, &hole, run.end, true);)
        bitmap_fill(units.stale, hole.first, hole.end, false);
}

/* Units that have just been given back may complete a run that is worth unmapping. */
static void unmap_if_long(size_t first, size_t end)
{
    ASSERT(lock_is_held(&units.lock));
    const size_t lowest = first - min_size(first, LEAST_BARE_HOLE);
    const size_t highest = min_size(end + LEAST_BARE_HOLE, unit_count());
    const struct run run = {
        bitmap_run_start(units.idle, bitmap_run_start(units.free, lowest, first, true), first,
                         false),
        bitmap_find(units.idle, end, bitmap_find(units.free, end, highest, false), true)};
    if (run.end - run.first < (units.limit == SIZE_MAX ? LEAST_HOLE : LEAST_HOLE_UNDER_LIMIT))
        return;
    unmap(run);
    units.stripping_is_due |= !holes_strip(run, LEAST_BARE_HOLE);
}

/* Gives back up to `wanted` of the idle units in `which`. It starts at the top, whose units are
 * the last to be taken again. Returns how many it found. */
static size_t purge(const bitmap_word *which, size_t wanted)
{
    ASSERT(lock_is_held(&units.lock));
    size_t found = 0;
    for (size_t end = unit_count(); found < wanted;) {
        end = bitmap_run_start(which, 0, end, false);
        if (end == 0)
            break;
        size_t first = bitmap_run_start(which, end - min_size(end, wanted - found), end, true);
        if (os_discard(unit_range(first, end - first)))
            bitmap_fill(units.stale, first, end, false);
        leave_idle(first, end);
        unmap_if_long(first, end);
        found += end - first;
    }
    return found;
}

/* No thread keeps time for the heap, so units age as calls come. */
static void age(void)
{
    ASSERT(lock_is_held(&units.lock));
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
    ASSERT(lock_is_held(&units.lock));
    bitmap_fill(units.free, first, end, true);
    size_t start = bitmap_run_start(units.free, first - min_size(first, HINTS), first, true);
    size_t length =
        bitmap_find(units.free, end, min_size(end + HINTS, unit_count()), false) - start;
    for (size_t n = 1; n <= min_size(length, HINTS); n++)
        units.hints[n] = min_size(units.hints[n], start);
}

/* How many units to map at a time. */
static size_t mapping_step(void)
{
    units.limit = os_mapping_limit();
    if (units.are_locked)
        return UNITS(128 * KIB);
    const size_t most = units.limit == SIZE_MAX ? UNITS(64 * MIB) : 0;
    return max_size(UNITS(4 * MIB), min_size(resident_count() / 8, most));
}

/* Makes units up to `end` exist. Unit 0 is never used: the heap's base is not a block's address,
 * and 0 can mean no span. */
static bool grow_to(size_t end)
{
    ASSERT(lock_is_held(&units.lock));
    const size_t old = unit_count(), step = mapping_step();
    const size_t ample = align_up(max_size(end, old + step), min_size(step, CHUNK_UNITS));
    if (end > UNITS(HEAP_CAPACITY) ||
        (!tables_grow(ample << UNIT_SHIFT) && !tables_grow(end << UNIT_SHIFT)))
        return false;
    set_free(max_size(old, 1), unit_count());
    return true;
}

/* Maps a run of free units, which may reach past the end of the heap. */
static bool map(size_t first, size_t end)
{
    ASSERT(lock_is_held(&units.lock));
    const size_t inside = min_size(end, unit_count());
    first = bitmap_find(hole_units, first, inside, true);
    if (first < inside) {
        const size_t ahead = min_size(max_size(inside, first + mapping_step()), unit_count());
        const size_t ample = bitmap_find(units.free, inside, ahead, false);
        if (!holes_fill((struct run){first, ample}) && !holes_fill((struct run){first, inside}))
            return false;
    }
    return end == inside || grow_to(end);
}

/* Returns whether a squatter was in the way. Its unit is never handed out again. */
static bool retire_squatted_unit(size_t first, size_t count)
{
    ASSERT(lock_is_held(&units.lock));
    const size_t end = min_size(first + count, unit_count());
    const size_t unit = holes_find_squatter((struct run){first, end});
    if (unit < end)
        bitmap_fill(units.free, unit, unit + 1, false);
    return unit < end;
}

/* Returns the lowest place for `count` units, which may reach past the end of the heap. */
static size_t first_fit(size_t count)
{
    ASSERT(lock_is_held(&units.lock));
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
    ASSERT(lock_is_held(&units.lock));
    ASSERT(first && count);
    size_t end = first + count;
    if ((count >= ALWAYS_KEPT && !os_would_commit(count << UNIT_SHIFT)) || !map(first, end))
        return false;
    size_t fresh = count - bitmap_count(units.idle, first, end);
    bitmap_fill(units.free, first, end, false);
    leave_idle(first, end);
    units.used += count;

    /* Idle units that did not fit make way, so that fragments do not add to the peak. Among large
     * buffers that come and go there are always some, which will fit the next. */
    const size_t tolerated = min_size(count * LIKE_IDLE_RUNS, resident_count() / 2);
    if (fresh && units.idle_count > max_size(resident_count() / 16 + PURGE_STEP, tolerated))
        purge(units.idle, fresh);
    age();
    return true;
}

static size_t take_lowest(size_t count, size_t alignment)
{
    ASSERT(lock_is_held(&units.lock));
    const size_t padding = alignment > UNIT_BYTES ? UNITS(alignment) - 1 : 0;
    for (;;) {
        const size_t first =
            unit_index(align_up(unit_range(first_fit(count + padding), 0).start, alignment));
        if (take(first, count))
            return first;
        if (!retire_squatted_unit(first, count))
            return 0;
    }
}

size_t units_take(size_t count, size_t alignment)
{
    ASSERT(count && alignment && !(alignment & (alignment - 1)));
    lock_acquire(&units.lock);
    const size_t first = take_lowest(count, alignment);
    lock_release(&units.lock);
    return first;
}

/* A huge page costs one fault in place of 512, and spares the TLB. */
static void fill_with_huge_page(size_t first)
{
    ASSERT(lock_is_held(&units.lock));
    const size_t end = first + HUGE_UNITS, inside = min_size(end, unit_count());
    if (bitmap_find(units.free, first, inside, false) < inside ||
        bitmap_find(units.stale, first, inside, true) < inside ||
        units.huge_runs == MOST_HUGE_RUNS || !map(first, end))
        return;
    units.huge_runs += first > units.huge_end;
    units.huge_end = max_size(units.huge_end, end);
    os_fill_huge_page(unit_range(first, 0).start);
}

size_t units_take_dense(size_t count)
{
    lock_acquire(&units.lock);
    const size_t lowest = first_fit(count), boundary = align_up(lowest, HUGE_UNITS);
    if (resident_count() >= LEAST_FOR_HUGE_PAGES && boundary < lowest + count)
        fill_with_huge_page(boundary);
    const size_t first = take_lowest(count, UNIT_BYTES);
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

/* Under a limit, idle units may be what one of libc's own mappings needs, which we cannot retry. */
static size_t idle_allowance(void)
{
    const size_t kept = units.limit == SIZE_MAX ? max_size(ALWAYS_KEPT, resident_count())
                                                : min_size(ALWAYS_KEPT, UNITS(units.limit / 16));
    return kept + expected_demand();
}

void units_release(size_t first, size_t count)
{
    ASSERT(first && first + count <= unit_count());
    ASSERT(unit_numbered(first).class == CLASS_FREE);
    const struct range range = unit_range(first, count);
    if (!ceded_restore(range))
        return; /* unusable, and so never handed out again */
    const bool is_long = count >= ALWAYS_KEPT, discarded = is_long && os_discard(range);

    lock_acquire(&units.lock);
    set_free(first, first + count);
    bitmap_fill(units.stale, first, first + count, !discarded);
    units.used -= count;
    if (is_long) {
        unmap_if_long(first, first + count);
    } else {
        bitmap_fill(units.idle, first, first + count, true);
        units.idle_count += count;
    }

    const size_t kept = idle_allowance();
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
    ASSERT(range.start % UNIT_BYTES == 0 && range.end % UNIT_BYTES == 0);
    struct run run = {.end = unit_index(range.start)};
    while (bitmap_next_run(units.stale, &run, unit_index(range.end), true)) {
        struct range part = unit_range(run.first, run.end - run.first);
        if (range_size(part) < 256 * KIB)
            zero(part, NULL);
        else
            os_visit_touched(part, zero, NULL); /* a big block is often sparse, and stays so */
    }
}

void units_note_blank(struct range range)
{
    blank_note(range, true);
    struct run run = {.end = unit_index(range.start)};
    while (bitmap_next_run(units.stale, &run, unit_index(range.end), true))
        blank_note(unit_range(run.first, run.end - run.first), false);
}

size_t units_idle_bytes(void)
{
    return units.idle_count << UNIT_SHIFT;
}

void units_expect_demand(enum realm realm, size_t bytes)
{
    units.expected_demand[realm] = UNITS(bytes);
}

size_t units_spare_bytes(void)
{
    return max_size(ALWAYS_KEPT << UNIT_SHIFT, heap_in_use_by_all()) / 2 +
           (expected_demand() << UNIT_SHIFT);
}

bool units_can_move(void)
{
    return !units.are_locked && os_mapping_limit() == SIZE_MAX;
}

bool units_trim(void)
{
    lock_acquire(&units.lock);
    size_t found = purge(units.idle, SIZE_MAX);
    lock_release(&units.lock);
    return found > 0;
}

static size_t mapped_count(void)
{
    return unit_count() - bitmap_count(hole_units, 0, unit_count());
}

/* Returns false if readers prevented it. */
static bool strip_all_holes(void)
{
    ASSERT(lock_is_held(&units.lock));
    const size_t old = unit_count();
    if (!holes_strip((struct run){0, old}, CHUNK_UNITS) || !holes_cut_off_last())
        return false;
    bitmap_fill(units.free, unit_count(), old, false);
    for (size_t n = 1; n <= HINTS; n++)
        units.hints[n] = min_size(units.hints[n], unit_count());
    tables_fit_to_extent();
    return true;
}

enum giving units_give_back(void)
{
    lock_acquire(&units.lock);
    units.limit = os_mapping_limit();
    const size_t before = mapped_count();
    purge(units.idle, SIZE_MAX);

    /* The longest first, in case the mappings that can be spared run out. */
    for (size_t least = CHUNK_UNITS * 2; least; least /= 4)
        for (struct run run = {0}; bitmap_next_run(units.free, &run, unit_count(), true);)
            if (run.end - run.first >= least)
                unmap(run);
    const bool has_given = mapped_count() < before;
    const bool is_complete = !heap.extent || strip_all_holes();
    units.stripping_is_due = !is_complete;
    lock_release(&units.lock);
    if (!is_complete)
        return GIVING_PUT_OFF;
    return has_given ? GIVING_DONE : GIVING_NOTHING;
}

void units_catch_up(void)
{
    lock_acquire(&units.lock);
    if (units.stripping_is_due)
        units.stripping_is_due = !holes_strip((struct run){0, unit_count()}, LEAST_BARE_HOLE);
    lock_release(&units.lock);
}

void units_expect_locking(void)
{
    units.are_locked = true;
}

void units_check(void)
{
    ASSERT(!units.lock.holder);
    ASSERT(!heap.extent || units.idle_count == bitmap_count(units.idle, 0, unit_count()));
    for (size_t unit = 0; CHECKING && unit < unit_count(); unit++) {
        const bool is_free = bitmap_get(units.free, unit), is_idle = bitmap_get(units.idle, unit);
        ASSERT(!is_free || unit_numbered(unit).class == CLASS_FREE);
        ASSERT(!is_idle || (is_free && bitmap_get(units.stale, unit)));
        ASSERT(!bitmap_get(units.aged, unit) || is_idle);
        ASSERT(!bitmap_get(hole_units, unit) ||
               (!is_idle && unit_numbered(unit).class == CLASS_FREE));
    }
}

/* Any of them may be half released or half unmapped. */
static void forget_free_units(void)
{
    bitmap_fill(units.free, 0, unit_count(), false);
    bitmap_fill(units.idle, 0, unit_count(), false);
    bitmap_fill(units.aged, 0, unit_count(), false);
    units.idle_count = 0;
}

void units_at_fork(enum fork_stage stage)
{
    if (stage == FORK_CHILD && lock_was_cut_short(&units.lock))
        forget_free_units();
    lock_at_fork(&units.lock, stage);
    if (stage != FORK_CHILD)
        return;
    units.are_locked = false; /* a child inherits no locks */
    tables_reset();
}
