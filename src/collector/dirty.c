#include "collector/dirty.h"

#include "barrier/barrier.h"
#include "collector/tracked.h"
#include "heap/marks.h"
#include "os/clock.h"
#include "spans/holes.h"
#include "threads/handshake.h"

enum {
    UNIT_PAGES = UNIT_BYTES / PAGE_BYTES,
    PAGES_PER_CLOCK_CHECK = 32,
    LEAST_ADVANCE = 8 * WINDOW_PAGES, /* between two times of going back, so that a round ends */
};

static size_t page_count(void)
{
    return heap.extent >> PAGE_SHIFT;
}

/* A thread publishes its call and then looks whether to pin it, so one of us does
 * (threads/region.c).
 */
static void begin_round(void)
{
    barrier_find_writes();
    barrier_begin_round();
    if (!barrier_needs_trap())
        return;
    FOR_EACH_THREAD (thread) {
        const struct open_call open = thread->region.open;
        if (open.stack)
            barrier_pin(&open);
    }
}

static bool is_to_be_protected(uintptr_t address)
{
    const enum block_kind kind = kind_in_cycle_at(address);
    return unit_at(address).class != CLASS_FREE && kind != KIND_LEAF && kind != KIND_TRACKED;
}

void dirty_protect_pages_in_use(void)
{
    const size_t pages = page_count();
    begin_round();
    for (size_t first = 0; first < pages && !barrier_is_crowded(); first += WINDOW_PAGES) {
        struct window window = {.first_page = first};
        for (size_t page = first; page < min_size(first + WINDOW_PAGES, pages); page += UNIT_PAGES)
            if (is_to_be_protected(heap.base + (page << PAGE_SHIFT)))
                bitmap_fill(window.pages, page - first, page - first + UNIT_PAGES, true);
        barrier_protect(&window);
    }
}

/* Fills the window in. Returns whether there are any. */
static bool find_dirty_pages(struct window *window, size_t pages)
{
    uint64_t any = 0;
    for (size_t i = 0; i < WINDOW_WORDS && window->first_page + i * WORD_BITS < pages; i++) {
        size_t word = window->first_page / WORD_BITS + i;
        uint64_t dirty = marks.black_pages[word] & ~clean_pages[word];
        atomic_init(&window->pages[i], dirty);
        any |= dirty;
    }
    return any;
}

static void rescan(struct tracer *tracer, const struct window *window, struct run run)
{
    tracer_rescan(tracer, page_range((struct run){window->first_page + run.first,
                                                  window->first_page + run.end}));
}

/* Takes them out of the window. Returns how many there were. */
static size_t clean_tracked_pages(struct tracer *tracer, struct window *window)
{
    size_t count = 0;
    for (size_t page = 0;
         (page = bitmap_find(window->pages, page, WINDOW_PAGES, true)) < WINDOW_PAGES; page++)
        if (tracked_clean_page(window->first_page + page)) {
            bitmap_fill(window->pages, page, page + 1, false);
            rescan(tracer, window, (struct run){page, page + 1});
            count++;
        }
    return count;
}

/* The marker may have blackened a block's pages after they were unmapped. */
static void leave_out_holes(struct window *window, size_t pages)
{
    const size_t first = window->first_page / UNIT_PAGES;
    const size_t end = min_size(window->first_page + WINDOW_PAGES, pages) / UNIT_PAGES;
    for (struct run hole = {.end = first}; bitmap_next_run(hole_units, &hole, end, true);)
        bitmap_fill(window->pages, (hole.first - first) * UNIT_PAGES,
                    (hole.end - first) * UNIT_PAGES, false);
}

static size_t clean_window(struct tracer *tracer, size_t first, size_t pages)
{
    struct window window = {.first_page = first};
    if (!find_dirty_pages(&window, pages))
        return 0;
    leave_out_holes(&window, pages);
    const size_t tracked = heap.has_tracked_blocks ? clean_tracked_pages(tracer, &window) : 0;
    barrier_protect(&window);
    for (struct run run = {0}; bitmap_next_run(window.pages, &run, WINDOW_PAGES, true);)
        rescan(tracer, &window, run);
    return tracked + bitmap_count(window.pages, 0, WINDOW_PAGES);
}

/* In a long round the program scatters new dirty pages behind the marker. Before those use up the
 * barrier's mappings, and each fault has to open many pages, it goes back for them. */
size_t dirty_preclean(struct tracer *tracer)
{
    ASSERT(!threads_are_stopped());
    const size_t pages = page_count();
    size_t cleaned = 0, cleaned_at_return = 0;
    begin_round();
    for (size_t first = 0; first < pages; first += WINDOW_PAGES) {
        cleaned += clean_window(tracer, first, pages);
        if (cleaned - cleaned_at_return < LEAST_ADVANCE || !barrier_is_crowded())
            continue;
        for (size_t behind = 0; behind < first; behind += WINDOW_PAGES)
            clean_window(tracer, behind, pages);
        cleaned_at_return = cleaned;
    }
    return cleaned;
}

bool dirty_rescan(struct tracer *tracer, uint64_t deadline)
{
    ASSERT(threads_are_stopped());
    const size_t pages = page_count();
    size_t unchecked = 0;
    for (size_t first = 0; first < pages; first += WINDOW_PAGES) {
        struct window window = {.first_page = first};
        if (!find_dirty_pages(&window, pages))
            continue;
        for (struct run run = {0}; bitmap_next_run(window.pages, &run, WINDOW_PAGES, true);) {
            if (deadline != FOREVER)
                run.end = min_size(run.end, run.first + PAGES_PER_CLOCK_CHECK);
            rescan(tracer, &window, run);
            unchecked += run.end - run.first;
            if (unchecked < PAGES_PER_CLOCK_CHECK)
                continue;
            if (os_now() > deadline)
                return false;
            unchecked = 0;
        }
    }
    return true;
}
