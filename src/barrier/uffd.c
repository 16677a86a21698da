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
    return userfault_visit_written(&userfault, page_range(pages), false, note_written, NULL);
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

/* Each request interrupts every core that runs the program, and so costs as much as this many
 * faults. */
enum { FAULTS_PER_REQUEST = 16 };

/* Joins the window's next runs to one of them, across the pages between: those that are clean
 * already, and a few that are open. */
static struct run join_next_runs(const struct window *window, struct run run)
{
    for (struct run next = run; bitmap_next_run(window->pages, &next, WINDOW_PAGES, true);
         run.end = next.end) {
        const struct run gap = window_in_heap(window, (struct run){run.end, next.first});
        if (gap.end - gap.first - bitmap_count(clean_pages, gap.first, gap.end) >
                FAULTS_PER_REQUEST ||
            ceded_any(page_range(gap)))
            break;
    }
    return run;
}

/* The kernel has just forgotten these writes. The window's pages are about to be scanned, and the
 * others are not. */
static void note_written_between(struct range range, void *data)
{
    const struct window *window = data;
    const struct run pages = heap_pages(range);
    for (struct run gap = {.end = pages.first - window->first_page};
         bitmap_next_run(window->pages, &gap, pages.end - window->first_page, false);)
        note_written(page_range(window_in_heap(window, gap)), NULL);
}

static bool try_protecting(struct window *window, struct run joined)
{
    const struct run all = window_in_heap(window, joined);
    for (struct run run = {.end = joined.first};
         bitmap_next_run(window->pages, &run, joined.end, true);) {
        const struct run pages = window_in_heap(window, run);
        bitmap_fill(clean_pages, pages.first, pages.end, true);
    }
    const struct range range = page_range(all);
    const bool is_done =
        !ceded_any(range) &&
        (joined.end == bitmap_find(window->pages, joined.first, joined.end, false)
             ? userfault_protect(&userfault, range)
             : userfault_visit_written(&userfault, range, true, note_written_between, window));
    if (!is_done)
        bitmap_fill(clean_pages, all.first, all.end, false);
    return is_done;
}

static bool claim_heap(void)
{
    return userfault_register(&userfault, heap_range());
}

/* The heap is registered as it is needed, since it grows, and the program may map over parts. */
static bool protect_joined(struct window *window, struct run joined)
{
    return try_protecting(window, joined) ||
           ((claim_heap() ||
             userfault_register(&userfault, page_range(window_in_heap(window, joined)))) &&
            try_protecting(window, joined));
}

static void protect(struct window *window)
{
    window_remove(window, clean_pages);
    window_remove(window, ceded_pages);
    for (struct run run = {0}; bitmap_next_run(window->pages, &run, WINDOW_PAGES, true);) {
        run = join_next_runs(window, run);
        if (!protect_joined(window, run))
            bitmap_fill(window->pages, run.first, run.end, false);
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
    .claim_heap = claim_heap,
    .find_writes = find_writes,
    .protect = protect,
    .stop = stop,
    .open = open_pages,
    .cede = open_pages,
    .reset = reset,
};
