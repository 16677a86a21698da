/* The mprotect barrier. A write to a protected page faults, and the handler opens the page. The
 * kernel does not fault, but fails with EFAULT, and so calls pin what they may write to. */
#include <sys/resource.h>

#include "barrier/late.h"
#include "barrier/method.h"
#include "buffers/outputs.h"
#include "heap/heap.h"
#include "heap/tables.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/memory.h"
#include "os/syscall.h"

/* Each run of protected pages takes two of the kernel's mappings. */
enum { MOST_RUNS = 16384 };

/* One lock covers the clean bits, the pins and the calls to mprotect. A bit is set before its page
 * is protected and cleared after the page is opened, so the bits are enough for the child of a
 * fork, which the lock is never held across. */
static struct {
    struct lock lock;
    bitmap_word *pinned; /* for the rest of this round */
    bitmap_word *sealed; /* by mseal, for good */
    atomic_bool enabled;
    _Atomic uint32_t lapses;
    uint64_t protections; /* counts the times that any page was protected */
    _Atomic long runs, run_budget;
} barrier = {.lock = LOCK_OF(RANK_BARRIER)};

static void init(void)
{
    static struct table pinned, sealed;
    barrier.pinned = heap_add_side_table(&pinned, BIT_PER(PAGE_BYTES));
    barrier.sealed = heap_add_side_table(&sealed, BIT_PER(PAGE_BYTES));
}

/* For the lock, so that a thread's fault handler can tell whether that thread holds it. */
static uint32_t own_name(void)
{
    static THREAD_LOCAL uint32_t name;
    static _Atomic uint32_t names_given;
    if (UNLIKELY(!name))
        name = names_given++ % (LOCK_FORKER - 1) + 1;
    return name;
}

static size_t page_count(void)
{
    return heap.extent >> PAGE_SHIFT;
}

static long runs_touching(struct run pages)
{
    return (long)bitmap_count_runs_touching(clean_pages, pages);
}

static void set_clean(struct run pages, bool clean)
{
    ASSERT(barrier.lock.holder || !barrier.run_budget);
    ASSERT(pages.first <= pages.end);
    barrier.runs -= runs_touching(pages);
    bitmap_fill(clean_pages, pages.first, pages.end, clean);
    barrier.runs += runs_touching(pages);
}

static struct run whole_run_around(struct run pages)
{
    return (struct run){bitmap_run_start(clean_pages, 0, pages.first, true),
                        bitmap_find(clean_pages, pages.end, page_count(), false)};
}

static enum opening unprotect(struct run pages, bool past_data_limit)
{
    const enum opening outcome = os_open_pages(page_range(pages), past_data_limit);
    if (outcome == OPENED)
        set_clean(pages, false);
    return outcome;
}

/* The program cannot go on without these pages. Every other run that is opened frees mappings, and
 * if the machine has no memory left to promise, there is nothing for it but to wait. */
static enum opening unprotect_in_need(struct run pages)
{
    enum opening outcome = unprotect(pages, false);
    for (bool has_waited = false; outcome == OPENING_LACKS_ROOM; has_waited = true) {
        if (has_waited)
            os_sleep(MILLISECOND);
        for (struct run run = {0}; bitmap_next_run(clean_pages, &run, page_count(), true);)
            unprotect(run, true);
        outcome = unprotect(pages, true);
    }
    return outcome;
}

/* mprotect stops at a page that is sealed or unmapped, which it cannot have protected either. The
 * step halves to find such a page, and doubles after it. */
static void open_around_obstacles(struct run pages)
{
    for (size_t step = pages.end - pages.first; pages.first < pages.end;) {
        const struct run piece = {pages.first, min_size(pages.first + step, pages.end)};
        if (unprotect_in_need(piece) == OPENED) {
            step *= 2;
        } else if (step > 1) {
            step /= 2;
            continue;
        } else {
            set_clean(piece, false);
            bitmap_fill(barrier.sealed, piece.first, piece.end, os_is_mapped(page_range(piece)));
        }
        pages.first = piece.end;
    }
}

/* It never fails, since a clean bit on a writable page would hide stores from the marker. Opening a
 * whole run splits no mapping, so it works when the kernel has none left. */
static void open_locked(struct run pages)
{
    for (struct run run = {.end = pages.first};
         bitmap_next_run(clean_pages, &run, pages.end, true);) {
        const enum opening outcome =
            barrier.runs < barrier.run_budget ? unprotect(run, false) : OPENING_LACKS_ROOM;
        if (outcome != OPENED)
            open_around_obstacles(outcome == OPENING_LACKS_ROOM ? whole_run_around(run) : run);
    }
}

static void open_pages(struct run pages)
{
    lock_acquire_as(&barrier.lock, own_name());
    open_locked(pages);
    lock_release(&barrier.lock);
}

static void open_if_clean(struct run pages)
{
    if (bitmap_find(clean_pages, pages.first, pages.end, true) < pages.end)
        open_pages(pages);
}

/* Under the lock even if the pages look open: the marker may be about to protect them. Their
 * neighbours are opened too, so that the kernel never joins the program's protection to ours. */
static void cede(struct run pages)
{
    open_pages((struct run){pages.first - min_size(pages.first, 1),
                            min_size(pages.end + 1, page_count())});
}

/* The fewer mappings are left, the more a fault opens. */
static struct run piece_around(size_t page)
{
    size_t width = barrier.runs < barrier.run_budget / 4 * 3   ? 1
                   : barrier.runs < barrier.run_budget / 8 * 7 ? 16
                                                               : 256;
    size_t first = align_down(page, width);
    return (struct run){first, min_size(first + width, page_count())};
}

static bool take_fault(uintptr_t address)
{
    static THREAD_LOCAL struct late_fault last;
    if (!heap_contains(address))
        return false;
    size_t page = heap_offset(address) >> PAGE_SHIFT;

    /* The holder itself faults when its stack is in the heap. It is only ever opening pages. */
    bool is_holder = barrier.lock.holder == own_name();
    if (!is_holder)
        lock_acquire_as(&barrier.lock, own_name());
    bool ours = true;
    if (bitmap_get(clean_pages, page)) {
        open_locked(piece_around(page));
        method_count_faults(1);
    } else {
        ours = fault_may_be_late(&last, address, barrier.protections);
    }
    if (!is_holder)
        lock_release(&barrier.lock);
    return ours;
}

static void pin(struct range range, void *locked)
{
    if (!*(bool *)locked)
        lock_acquire_as(&barrier.lock, own_name());
    *(bool *)locked = true;
    const struct run pages = heap_pages(range);
    bitmap_fill(barrier.pinned, pages.first, pages.end, true);
    open_locked(pages);
}

static void pin_call(const struct open_call *open)
{
    bool locked = false;
    tables_begin_reading(); /* the cycle may have ended just now */
    outputs_visit(open, pin, &locked);
    tables_end_reading();
    if (locked)
        lock_release(&barrier.lock);
}

static void lapse(void)
{
    lock_acquire_as(&barrier.lock, own_name());
    barrier.enabled = false;
    barrier.lapses++;
    if (barrier.runs)
        open_locked((struct run){0, page_count()});
    lock_release(&barrier.lock);
}

static uint32_t count_lapses(void)
{
    return barrier.lapses;
}

static void enable(uint32_t lapses, size_t spare_mappings)
{
    lock_acquire(&barrier.lock);
    barrier.enabled = lapses == barrier.lapses;
    barrier.run_budget = (long)min_size(spare_mappings / 4, MOST_RUNS); /* the program keeps half */
    lock_release(&barrier.lock);
}

static bool is_enabled(void)
{
    return barrier.enabled;
}

static void reset(bool was_running)
{
    lock_reset(&barrier.lock);
    barrier.enabled = false;
    barrier.run_budget = 0;
    if (was_running)
        open_locked((struct run){0, page_count()});
    barrier.runs = 0;
}

static const char *start(void)
{
    ASSERT(!barrier.enabled);
    static const char allow = DISPATCH_ALLOW;
    struct rlimit data = {RLIM_INFINITY, RLIM_INFINITY};
    os_syscall(SYS_prlimit64, 0, RLIMIT_DATA, NULL, &data);
    if (data.rlim_cur != RLIM_INFINITY) /* protected pages do not count, and so lose their share */
        return "under RLIMIT_DATA a protected page may not open again";
    if (!os_dispatch_on(&allow))
        return "Syscall User Dispatch is not available (Linux 5.11)";
    os_dispatch_off();
    return NULL;
}

/* A call that is published after this takes the lock and pins for itself. */
static void begin_round(void)
{
    lock_acquire_politely(&barrier.lock);
    bitmap_fill(barrier.pinned, 0, page_count(), false);
    lock_release(&barrier.lock);
}

static bool protect_run(struct run pages)
{
    ASSERT(lock_is_held(&barrier.lock) && barrier.enabled);
    ASSERT(pages.end <= page_count());
    if (barrier.runs >= barrier.run_budget / 4 * 3 && runs_touching(pages) == 0)
        return false;
    set_clean(pages, true);
    barrier.protections++;
    if (os_protect(page_range(pages), PROT_READ))
        return true;
    open_locked(pages); /* it may have done a part */
    return false;
}

/* The kernel would join a run to a neighbour that the program has made read-only, and opening the
 * run would then need a mapping, which there may not be. */
static void leave_out_ceded_pages(struct window *window)
{
    ASSERT(lock_is_held(&barrier.lock));
    const size_t first = window->first_page;
    const struct run near = {first - min_size(first, 1),
                             min_size(first + WINDOW_PAGES + 1, page_count())};
    if (!ceded_any(page_range(near)))
        return;
    for (struct run run = {.end = near.first}; bitmap_next_run(ceded_pages, &run, near.end, true);)
        bitmap_fill(window->pages, max_size(run.first, first + 1) - 1 - first,
                    min_size(run.end + 1 - first, WINDOW_PAGES), false);
}

static void protect(struct window *window)
{
    lock_acquire_politely(&barrier.lock);
    if (!barrier.enabled)
        bitmap_fill(window->pages, 0, WINDOW_PAGES, false);
    window_remove(window, clean_pages);
    window_remove(window, barrier.pinned);
    window_remove(window, barrier.sealed);
    leave_out_ceded_pages(window);

    /* One call also covers the clean pages between two runs, and saves a TLB shootdown. */
    struct run run = {0}, next = {0};
    for (bool more = bitmap_next_run(window->pages, &next, WINDOW_PAGES, true); more;) {
        run = next;
        while ((more = bitmap_next_run(window->pages, &next, WINDOW_PAGES, true))) {
            struct run gap = window_in_heap(window, (struct run){run.end, next.first});
            if (bitmap_find(clean_pages, gap.first, gap.end, false) < gap.end)
                break;
            run.end = next.end;
        }
        if (!protect_run(window_in_heap(window, run)))
            bitmap_fill(window->pages, run.first, run.end, false);
    }
    lock_release(&barrier.lock);
}

static bool is_crowded(void)
{
    return barrier.runs > barrier.run_budget / 2;
}

static void lift(void)
{
    for (size_t first = 0; first < page_count(); first += WINDOW_PAGES) {
        lock_acquire_politely(&barrier.lock);
        struct run pages = {first, min_size(first + WINDOW_PAGES, page_count())};
        if (runs_touching(pages) < 2 || ceded_any(page_range(pages)) ||
            unprotect(pages, false) != OPENED)
            open_locked(pages);
        lock_release(&barrier.lock);
    }
}

static void stop(void)
{
    lock_acquire(&barrier.lock);
    barrier.enabled = false;
    barrier.run_budget = MOST_RUNS;
    lock_release(&barrier.lock);
    lift();
}

const struct barrier_method mprotect_method = {
    .name = "mprotect",
    .needs_trap = true,
    .init = init,
    .start = start,
    .enable = enable,
    .is_enabled = is_enabled,
    .begin_round = begin_round,
    .protect = protect,
    .is_crowded = is_crowded,
    .lift = lift,
    .stop = stop,
    .open = open_if_clean,
    .cede = cede,
    .pin = pin_call,
    .take_fault = take_fault,
    .lapse = lapse,
    .count_lapses = count_lapses,
    .reset = reset,
};
