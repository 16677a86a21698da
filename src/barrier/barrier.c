#include "barrier/barrier.h"

#include "barrier/method.h"
#include "barrier/mprotect.h"
#include "heap/foreign.h"

bitmap_word *clean_pages;
_Atomic size_t fault_count;

static const char *start_nothing(void)
{
    return NULL;
}

static void do_nothing(void)
{
}

static void protect_nothing(struct window *window)
{
    bitmap_fill(window->pages, 0, WINDOW_PAGES, false);
}

static const struct barrier_method no_method = {"none", start_nothing, do_nothing, protect_nothing,
                                                do_nothing};

static const struct barrier_method *const methods[] = {
    [BARRIER_MPROTECT] = &mprotect_method,
    [BARRIER_UFFD] = &uffd_method,
    [BARRIER_NONE] = &no_method,
};

static const struct barrier_method *_Atomic method = &no_method;

void barrier_init(void)
{
    static struct table table;
    clean_pages = heap_add_side_table(&table, BIT_PER(PAGE_BYTES));
    mprotect_init();
}

const char *barrier_name(enum barrier_kind kind)
{
    return methods[kind]->name;
}

const char *barrier_start(enum barrier_kind kind)
{
    const char *obstacle = methods[kind]->start();
    if (!obstacle)
        method = methods[kind];
    return obstacle;
}

void barrier_refresh(void)
{
    method->refresh();
}

void window_remove(struct window *window, const bitmap_word *pages)
{
    for (size_t i = 0; i < WINDOW_WORDS; i++)
        if (window->pages[i])
            window->pages[i] &= ~pages[window->first_page / WORD_BITS + i];
}

void barrier_protect(struct window *window)
{
    method->protect(window);
}

bool barrier_is_crowded(void)
{
    return method == &mprotect_method && mprotect_is_crowded();
}

void barrier_lift(void)
{
    if (method == &mprotect_method)
        mprotect_open_all();
}

void barrier_stop(void)
{
    method->stop();
    method = &no_method;
}

size_t barrier_faults(void)
{
    return fault_count;
}

void barrier_open(struct range range)
{
    if (method == &no_method)
        return;
    struct run pages = heap_pages(range);
    if (method == &uffd_method)
        bitmap_fill(clean_pages, pages.first, pages.end, false);
    else if (bitmap_find(clean_pages, pages.first, pages.end, true) < pages.end)
        mprotect_open(pages);
}

/* Under the lock even if the pages look open: the marker may be about to protect them. Their
 * neighbours are opened too, so that the kernel never joins the program's protection to ours. */
void barrier_cede(struct range range, enum foreign_cause cause)
{
    foreign_add(range, cause);
    if (method == &mprotect_method)
        mprotect_open(heap_pages(range_intersect(
            heap_range(), (struct range){range.start - PAGE_BYTES, range.end + PAGE_BYTES})));
    else
        barrier_open(range);
}

void barrier_reset(void)
{
    mprotect_reset(method == &mprotect_method);
    if (method == &uffd_method) /* the kernel has dropped its protection */
        bitmap_fill(clean_pages, 0, heap.extent >> PAGE_SHIFT, false);
    method = &no_method;
}
