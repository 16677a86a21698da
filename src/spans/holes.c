#include "spans/holes.h"

#include "barrier/barrier.h"
#include "heap/marks.h"
#include "heap/tables.h"
#include "os/assert.h"
#include "os/memory.h"

/* Each takes one of the kernel's mappings, of which a process has 65,530 by default. */
enum { MOST_HOLES = 8192 };

bitmap_word *hole_units;
static size_t hole_count;

void holes_init(void)
{
    static struct table table;
    hole_units = heap_add_side_table(&table, BIT_PER(UNIT_BYTES));
}

static struct range memory_of(struct run units)
{
    return unit_range(units.first, units.end - units.first);
}

static void set_hole(struct run units, bool is_hole)
{
    ASSERT(units.first < units.end);
    hole_count -= bitmap_count_runs_touching(hole_units, units);
    bitmap_fill(hole_units, units.first, units.end, is_hole);
    hole_count += bitmap_count_runs_touching(hole_units, units);
}

void holes_make(struct run units)
{
    ASSERT(units.first > 0 && units.end <= heap.extent >> UNIT_SHIFT);
    for (struct run run = {.end = units.first};
         bitmap_next_run(hole_units, &run, units.end, false);) {
        if (hole_count >= MOST_HOLES && !bitmap_count_runs_touching(hole_units, run))
            continue;
        const struct range memory = memory_of(run);
        barrier_open(memory); /* the barrier must not count these pages as protected */
        if (!os_unmap(memory))
            continue;
        set_hole(run, true);

        /* Nor need it try to protect them. A span that is made here blackens its pages anew. */
        const struct run pages = heap_pages(memory);
        bitmap_fill(marks.black_pages, pages.first, pages.end, false);
    }
}

bool holes_fill(struct run units)
{
    for (struct run run = {.end = units.first};
         bitmap_next_run(hole_units, &run, units.end, true);) {
        const struct range memory = memory_of(run);
        if (!os_map(memory))
            return false;
        if (!tables_restore(run)) {
            os_unmap(memory);
            return false;
        }
        set_hole(run, false);
        barrier_open(memory); /* the marker may have protected the old pages as they went */
    }
    return true;
}

size_t holes_find_squatter(struct run units)
{
    for (struct run run = {.end = units.first};
         bitmap_next_run(hole_units, &run, units.end, true);) {
        if (!os_is_partly_mapped(memory_of(run)))
            continue;
        while (run.first + 1 < run.end) {
            const struct run lower = {run.first, (run.first + run.end) / 2};
            run = os_is_partly_mapped(memory_of(lower)) ? lower : (struct run){lower.end, run.end};
        }
        return run.first;
    }
    return units.end;
}

void holes_visit_squatters(range_visitor visit, void *data)
{
    const size_t end = hole_count ? heap.extent >> UNIT_SHIFT : 0;
    for (struct run run = {0}; bitmap_next_run(hole_units, &run, end, true);)
        if (os_is_partly_mapped(memory_of(run)))
            os_visit_touched(memory_of(run), visit, data);
}

bool holes_strip(struct run units, size_t least)
{
    for (struct run run = {.end = units.first}; bitmap_next_run(hole_units, &run, units.end, true);)
        if (run.end - run.first >= least && !tables_strip(run))
            return false;
    return true;
}

bool holes_cut_off_last(void)
{
    const struct run last = {tables_needed_extent() >> UNIT_SHIFT, heap.extent >> UNIT_SHIFT};
    if (last.first == last.end || holes_find_squatter(last) < last.end)
        return true;
    if (!tables_shrink(last.first << UNIT_SHIFT))
        return false;
    set_hole(last, false);
    return true;
}
