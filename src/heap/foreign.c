#include "heap/foreign.h"

#include "heap/heap.h"

bitmap_word *foreign_pages;
static bitmap_word *taken_pages;
static atomic_bool ever_set; /* most programs have none, and never touch the tables */

void foreign_init(void)
{
    static struct table foreign, taken;
    foreign_pages = heap_add_side_table(&foreign, BIT_PER(PAGE_BYTES));
    taken_pages = heap_add_side_table(&taken, BIT_PER(PAGE_BYTES));
}

void foreign_add(struct range range, enum foreign_cause cause)
{
    struct run pages = heap_pages(range);
    ever_set = true;
    if (cause == FOREIGN_TAKEN)
        bitmap_fill(taken_pages, pages.first, pages.end, true);
    bitmap_fill(foreign_pages, pages.first, pages.end, true);
}

void foreign_note_writable(struct range range)
{
    struct run pages = heap_pages(range), run = {.end = pages.first};
    while (bitmap_next_run(taken_pages, &run, pages.end, false))
        bitmap_fill(foreign_pages, run.first, run.end, false);
}

bool foreign_any(struct range range)
{
    if (!ever_set)
        return false;
    struct run pages = heap_pages(range);
    return bitmap_find(foreign_pages, pages.first, pages.end, true) < pages.end;
}

bool foreign_restore(struct range range)
{
    if (!foreign_any(range))
        return true;
    if ((range.start % PAGE_BYTES && foreign_any(range_at(range.start, 1))) ||
        (range.end % PAGE_BYTES && foreign_any(range_at(range.end, 1))))
        return false;

    struct run pages = heap_pages(range), run = {.end = pages.first};
    while (bitmap_next_run(foreign_pages, &run, pages.end, true)) {
        if (!os_remap(page_range(run)))
            return false;
        bitmap_fill(taken_pages, run.first, run.end, false);
        bitmap_fill(foreign_pages, run.first, run.end, false);
    }
    return true;
}
