#include "spans/blank.h"

#include <string.h>

#include "heap/heap.h"

static bitmap_word *blank_pages;

void blank_init(void)
{
    static struct table table;
    blank_pages = heap_add_side_table(&table, BIT_PER(PAGE_BYTES));
}

void blank_note(struct range pages, bool are_blank)
{
    bitmap_fill(blank_pages, heap_pages(pages).first, heap_pages(pages).end, are_blank);
}

/* A page that it shares with a neighbour may have been written since its bit was set. */
void blank_zero(struct range slot)
{
    const struct run whole = heap_pages(
        (struct range){align_up(slot.start, PAGE_BYTES), align_down(slot.end, PAGE_BYTES)});
    uintptr_t done = slot.start;
    for (struct run run = {.end = whole.first};
         bitmap_next_run(blank_pages, &run, whole.end, true);) {
        memset((void *)done, 0, page_range(run).start - done);
        bitmap_fill(blank_pages, run.first, run.end, false);
        done = page_range(run).end;
    }
    memset((void *)done, 0, slot.end - done);
}
