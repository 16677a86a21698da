/* The userfaultfd barrier. The kernel takes the faults itself, so it needs no handler or pins. */
#include "barrier/method.h"
#include "heap/marks.h"
#include "os/userfault.h"

static struct userfault userfault;

static const char *start(void)
{
    const char *obstacle = userfault_open(&userfault);
    struct range probe = range_at(heap.base, min_size(PAGE_BYTES, heap.extent));
    if (!obstacle && !range_is_empty(probe) && !userfault_register(&userfault, probe)) {
        userfault_close(&userfault);
        obstacle = "userfaultfd does not accept the heap";
    }
    return obstacle;
}

static void note_written(struct range range, void *unused)
{
    (void)unused;
    struct run pages = heap_pages(range);
    method_count_faults(bitmap_count(clean_pages, pages.first, pages.end));
    bitmap_fill(clean_pages, pages.first, pages.end, false);
}

static bool note_writes(struct run pages)
{
    return userfault_visit_written(&userfault, page_range(pages), note_written, NULL);
}

/* One request covers all, unless the program has mapped over a part. */
static void find_writes_in(struct run stretch)
{
    const struct run pages = {bitmap_find(clean_pages, stretch.first, stretch.end, true),
                              bitmap_run_start(clean_pages, stretch.first, stretch.end, false)};
    if (pages.first >= pages.end || note_writes(pages))
        return;
    for (struct run run = {.end = pages.first};
         bitmap_next_run(clean_pages, &run, pages.end, true);)
        if (!note_writes(run))
            bitmap_fill(clean_pages, run.first, run.end, false);
}

static bool has_clean_black_page(size_t first, size_t end)
{
    for (size_t word = first / WORD_BITS; word * WORD_BITS < end; word++)
        if (marks.black_pages[word] & clean_pages[word])
            return true;
    return false;
}

/* The kernel takes time for each page that it is asked about. It remembers a write to one that is
 * white for when that has turned black. */
static void find_writes(void)
{
    const size_t count = heap.extent >> PAGE_SHIFT;
    struct run stretch = {0};
    for (size_t first = 0; first < count; first += WINDOW_PAGES) {
        const size_t end = min_size(first + WINDOW_PAGES, count);
        if (!has_clean_black_page(first, end)) {
            find_writes_in(stretch);
            stretch.first = end;
        }
        stretch.end = end;
    }
    find_writes_in(stretch);
}

/* The heap is registered as it is needed, since it grows, and the program may map over parts. */
static bool protect_range(struct range range)
{
    return userfault_protect(&userfault, range) || ((userfault_register(&userfault, heap_range()) ||
                                                     userfault_register(&userfault, range)) &&
                                                    userfault_protect(&userfault, range));
}

/* Only open pages: protecting a clean one again would forget a write since they were last looked
 * for. */
static void protect(struct window *window)
{
    window_remove(window, clean_pages);
    window_remove(window, ceded_pages);
    for (struct run run = {0}; bitmap_next_run(window->pages, &run, WINDOW_PAGES, true);) {
        struct run pages = window_in_heap(window, run);
        bitmap_fill(clean_pages, pages.first, pages.end, true);
        if (ceded_any(page_range(pages)) || !protect_range(page_range(pages))) {
            bitmap_fill(clean_pages, pages.first, pages.end, false);
            bitmap_fill(window->pages, run.first, run.end, false);
        }
    }
}

static void open_pages(struct run pages)
{
    bitmap_fill(clean_pages, pages.first, pages.end, false);
}

static void stop(void)
{
    userfault_close(&userfault);
    open_pages(heap_pages(heap_range()));
}

/* The kernel drops the protection in a child. */
static void reset(bool was_in_use)
{
    if (was_in_use)
        open_pages(heap_pages(heap_range()));
}

const struct barrier_method uffd_method = {
    .name = "uffd",
    .start = start,
    .find_writes = find_writes,
    .protect = protect,
    .stop = stop,
    .open = open_pages,
    .cede = open_pages,
    .reset = reset,
};
