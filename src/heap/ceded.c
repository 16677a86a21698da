#include "heap/ceded.h"

#include "heap/heap.h"
#include "os/assert.h"
#include "os/memory.h"

bitmap_word *ceded_pages;
static bitmap_word *taken_pages;
atomic_bool ceded_ever;

void ceded_init(void)
{
    static struct table ceded, taken;
    ceded_pages = heap_add_side_table(&ceded, BIT_PER(PAGE_BYTES));
    taken_pages = heap_add_side_table(&taken, BIT_PER(PAGE_BYTES));
}

void ceded_add(struct range range, enum ceding cause)
{
    ASSERT(heap_contains(range.start) && range.end <= heap_range().end);
    struct run pages = heap_pages(range);
    ceded_ever = true;
    if (cause == CEDED_TAKEN)
        bitmap_fill(taken_pages, pages.first, pages.end, true);
    bitmap_fill(ceded_pages, pages.first, pages.end, true);
}

void ceded_note_writable(struct range range)
{
    struct run pages = heap_pages(range), run = {.end = pages.first};
    while (bitmap_next_run(taken_pages, &run, pages.end, false))
        bitmap_fill(ceded_pages, run.first, run.end, false);
}

bool ceded_search(struct range range)
{
    struct run pages = heap_pages(range);
    return bitmap_find(ceded_pages, pages.first, pages.end, true) < pages.end;
}

bool ceded_restore(struct range range)
{
    if (!ceded_any(range))
        return true;
    if ((range.start % PAGE_BYTES && ceded_any(range_at(range.start, 1))) ||
        (range.end % PAGE_BYTES && ceded_any(range_at(range.end, 1))))
        return false;

    struct run pages = heap_pages(range), run = {.end = pages.first};
    while (bitmap_next_run(ceded_pages, &run, pages.end, true)) {
        if (!os_remap(page_range(run)))
            return false;
        bitmap_fill(taken_pages, run.first, run.end, false);
        bitmap_fill(ceded_pages, run.first, run.end, false);
    }
    return true;
}
