#include "heap/foreign.h"

#include "heap/heap.h"

bitmap_word *foreign_pages;
static atomic_bool ever_set; /* most programs have none, and never touch the table */

void foreign_init(void)
{
    static struct table table;
    foreign_pages = heap_add_side_table(&table, BIT_PER(PAGE_BYTES));
}

void foreign_set(struct range range, bool foreign)
{
    struct run pages = heap_pages(range);
    if (foreign)
        ever_set = true;
    bitmap_fill(foreign_pages, pages.first, pages.end, foreign);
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
        foreign_set(page_range(run), false);
    }
    return true;
}
