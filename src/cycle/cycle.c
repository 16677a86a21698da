/* Tri-colour marking: white is unreached, grey is reached but unscanned, black is scanned. The
 * program runs meanwhile, and may store a white block's address in a black one. Page dirtying is
 * Steele's barrier, a page at a time, and keeps this invariant:
 *
 *     A black block that points to a white one lies on a dirty page.
 *
 * begin     Every thread answers a handshake, the mappings are surveyed, all becomes white, and
 *           the pages in use are protected.
 * mark      The roots are shaded and the grey list is drained. Threads that allocate too fast help.
 * preclean  Dirty pages are protected again and then scanned again, until few are left.
 * finish    The world stops. The roots and the dirty pages are scanned, and the list is drained:
 *           by the invariant, what is still white is garbage. If that takes too long the world
 *           resumes, and the cycle goes back to precleaning. A thread that was stopped in
 *           mid-computation may have had a pointer in pieces, and so a second pause confirms.
 * end       The protection is dropped, and white blocks become free, span by span.
 *
 * When a thread or a root cannot be seen, the cycle is given up and reclaims nothing. */
#include "cycle/cycle.h"

#include "barrier/mprotect.h"
#include "cycle/facilities.h"
#include "cycle/verify.h"
#include "heap/marks.h"
#include "heap/sweep.h"
#include "leak/quarantine.h"
#include "leak/suspects.h"
#include "mark/grey.h"
#include "mark/tracer.h"
#include "os/proc.h"
#include "world/actions.h"
#include "world/handshake.h"
#include "world/held.h"
#include "world/mappings.h"
#include "world/roots.h"
#include "world/world.h"

enum {
    ASSISTANTS = 7,
    MOST_PRECLEANINGS = 12, /* before each attempt to finish */
    FINISH_ATTEMPTS = 6,
    VERIFY_ATTEMPTS = 3,
};
#define STEP_BYTES (256 * KIB)
#define PAUSED_STEP_BYTES (32 * KIB)
#define HANDSHAKE_TIMEOUT (2 * SECOND)
#define FIRST_STOP_TIMEOUT (10 * MILLISECOND)

/* What a dirty page takes of the pause budget, with room for the blocks that it leads to. */
#define DIRTY_PAGE_COST (8 * MICROSECOND)

static const char unanswered[] = "a thread did not answer";
static const char unknown_roots[] = "the roots could not be listed";

static struct cycle_settings settings;
static struct tracer *tracer; /* the marker's, followed by the assistants' */

static struct {
    struct cycle_plan plan;
    struct cycle_record record;
    uint64_t began_at;
    size_t faults_before, reclaimed_before, in_use_when_marked;
    _Alignas(64) atomic_bool marking;
    _Atomic size_t marked_bytes;
    _Atomic unsigned assisting; /* a bit for each assistant's tracer */
} cycle;

bool cycle_init(const struct cycle_settings *given)
{
    static struct table table = {.capacity = (1 + ASSISTANTS) * sizeof *tracer};
    settings = *given;
    if (settings.verify)
        verify_init();
    tracer = table_place(&table);
    return table_grow(&table, table.capacity);
}

struct tracer *cycle_tracer(void)
{
    return tracer;
}

static bool hunts_leaks(void)
{
    return cycle.plan.purpose == PURPOSE_SUSPECT || cycle.plan.purpose == PURPOSE_CONFIRM;
}

static bool give_up(const char *reason)
{
    cycle.record.given_up = reason;
    cycle.marking = false;
    return false;
}

static void cede(struct range range, void *unused)
{
    (void)unused;
    barrier_cede(range);
}

/* Returns how many more mappings the kernel would allow, or 0 on failure. */
static size_t survey(void)
{
    struct survey found;
    if (!mappings_survey(&found, cede))
        return 0;
    if (found.has_kernel_aio)
        facilities_lose(FACILITY_MPROTECT, FACILITY_REASON_ASYNCHRONOUS);
    if (found.has_unseen_requests)
        facilities_lose(FACILITY_COLLECTION, FACILITY_REASON_UNSEEN_RING);
    size_t limit = proc_mapping_limit();
    return max_size(limit - min_size(limit, found.mapping_count), 1);
}

static bool barrier_is_allowed(void)
{
    return facilities_have(1U << cycle.record.barrier);
}

/* After this the trap sees every call, so the survey stays current until the protection lapses. */
static bool arm(void)
{
    uint32_t lapses = mprotect_lapses();
    if (!world_handshake(HANDSHAKE_TIMEOUT))
        return give_up(unanswered);
    actions_reroute();
    size_t spare_mappings = survey();
    if (!spare_mappings)
        return give_up(unknown_roots);
    if (cycle.record.barrier == BARRIER_MPROTECT && barrier_is_allowed())
        mprotect_enable(lapses, spare_mappings);
    return true;
}

static void protect_pages_in_use(void)
{
    enum { UNIT_PAGES = UNIT_BYTES / PAGE_BYTES };
    const size_t pages = heap.extent >> PAGE_SHIFT;
    barrier_refresh();
    for (size_t first = 0; first < pages; first += WINDOW_PAGES) {
        struct window window = {.first_page = first};
        for (size_t page = first; page < min_size(first + WINDOW_PAGES, pages); page += UNIT_PAGES)
            if (unit_at(heap.base + (page << PAGE_SHIFT)).class != CLASS_FREE)
                bitmap_fill(window.pages, page - first, page - first + UNIT_PAGES, true);
        barrier_protect(&window);
    }
}

static enum barrier_kind start_barrier(enum barrier_kind kind)
{
    for (const char *obstacle; (obstacle = barrier_start(kind)); kind = facilities_barrier())
        facilities_lose(1U << kind, obstacle);
    return kind;
}

bool cycle_begin(const struct cycle_plan *plan)
{
    cycle.plan = *plan;
    cycle.began_at = os_now();
    cycle.faults_before = barrier_faults();
    cycle.marked_bytes = 0;
    actions_claim(SIGSEGV);
    actions_claim(SIGBUS);
    actions_reroute();
    cycle.record =
        (struct cycle_record){.barrier = start_barrier(plan->barrier), .heap_before = heap.in_use};
    if (!arm())
        return false;
    if (!barrier_is_allowed()) {
        barrier_stop();
        cycle.record.barrier = start_barrier(BARRIER_NONE);
    }

    lock_acquire(&threads_lock);
    const pid_t living = threads_reap() ? thread_after(NULL)->tid : 0;
    lock_release(&threads_lock);
    held_review(living);
    sweep_finish(); /* a forked child inherits what its parent's marker had left */
    marks_begin_round();
    grey_reset();
    *tracer = (struct tracer){.marks = marks.bits};
    if (cycle.record.barrier != BARRIER_NONE) {
        protect_pages_in_use();
        cycle.marking = true;
    }
    return true;
}

static void scan_root(struct range range, void *unused)
{
    (void)unused;
    cycle.record.root_bytes += range_size(range);
    tracer_scan_root(tracer, range);
}

static bool scan_roots(bool world_is_stopped)
{
    cycle.record.root_bytes = 0;
    const enum root_scope scope = hunts_leaks() ? ROOTS_WITHOUT_DEAD_STACKS : ROOTS_ALL;
    return roots_visit(scope, world_is_stopped, scan_root, NULL) || give_up(unknown_roots);
}

bool cycle_shade_roots(void)
{
    return scan_roots(false);
}

static bool step(struct tracer *stepping, size_t budget)
{
    bool more = tracer_step(stepping, budget);
    cycle.marked_bytes += stepping->marked_bytes;
    stepping->marked_bytes = 0;
    return more;
}

bool cycle_mark(size_t budget)
{
    return step(tracer, budget);
}

bool cycle_assist(size_t budget)
{
    unsigned taken = cycle.assisting, own;
    do {
        own = ~taken & (taken + 1);
        if (!cycle.marking || grey_is_empty() || own >> ASSISTANTS)
            return false;
    } while (!atomic_compare_exchange_weak(&cycle.assisting, &taken, taken | own));

    os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGSEGV)); /* for a sealed page, if a raw call blocked it */
    struct tracer *assistant = tracer + 1 + lowest_bit(own);
    assistant->marks = marks.bits;
    assistant->depth = 0;
    step(assistant, budget);
    cycle.assisting &= ~own;
    return true;
}

size_t cycle_progress(void)
{
    return cycle.marking ? cycle.marked_bytes : SIZE_MAX;
}

/* Fills in the pages that are black and open. Returns whether there are any. */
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

static size_t rescan(const struct window *window)
{
    for (struct run run = {0}; bitmap_next_run(window->pages, &run, WINDOW_PAGES, true);)
        tracer_rescan(tracer, page_range((struct run){window->first_page + run.first,
                                                      window->first_page + run.end}));
    return bitmap_count(window->pages, 0, WINDOW_PAGES);
}

size_t cycle_preclean(void)
{
    const size_t pages = heap.extent >> PAGE_SHIFT;
    size_t cleaned = 0;
    cycle.record.precleanings++;
    barrier_refresh();
    for (size_t first = 0; first < pages; first += WINDOW_PAGES) {
        struct window window = {.first_page = first};
        if (find_dirty_pages(&window, pages)) {
            barrier_protect(&window);
            cleaned += rescan(&window);
        }
    }
    return cleaned;
}

/* With the world stopped. The roots must be scanned however long they take, so what comes after
 * them always gets a part of the budget. */
static enum finish complete_marking(uint64_t deadline)
{
    if ((!mprotect_is_enabled() && !survey() && !give_up(unknown_roots)) || !scan_roots(true))
        return FINISH_GIVEN_UP;
    if (cycle.record.barrier == BARRIER_UFFD)
        barrier_refresh();
    deadline = max_size(deadline, os_now() + settings.pause_budget / 2);

    const size_t pages = heap.extent >> PAGE_SHIFT;
    for (size_t first = 0; first < pages; first += WINDOW_PAGES) {
        struct window window = {.first_page = first};
        if (find_dirty_pages(&window, pages) && rescan(&window) && os_now() > deadline)
            return FINISH_OVER_BUDGET;
    }
    for (;;) {
        while (cycle_mark(PAUSED_STEP_BYTES))
            if (os_now() > deadline)
                return FINISH_OVER_BUDGET;
        if (!grey_take_overflow())
            return FINISH_DONE;
        tracer_rescan(tracer, heap_range());
    }
}

/* Threads in safe regions go on receiving data and signal frames, so a stale address can turn up
 * between the two marks. Marking again finds that one; it does not find one that the barrier
 * missed. */
static enum finish verify(void)
{
    for (int attempt = 1;; attempt++) {
        uintptr_t lost = verify_find_lost_block(tracer);
        if (!lost)
            return FINISH_DONE;
        if (attempt == VERIFY_ATTEMPTS)
            verify_fail(lost);
        if (complete_marking(FOREVER) != FINISH_DONE)
            return FINISH_GIVEN_UP;
    }
}

/* One thread that is slow to answer does not keep the others waiting for long. */
static bool stop_world(uint64_t *stopped_at)
{
    for (uint64_t timeout = FIRST_STOP_TIMEOUT; timeout < HANDSHAKE_TIMEOUT; timeout *= 2) {
        const bool stopped = world_stop(timeout, cycle.plan.must_hurry());
        *stopped_at = world_stopped_at();
        if (stopped)
            return true;
        stats_add_pause(&cycle.record, os_now() - *stopped_at);
        if (!world_handshake(HANDSHAKE_TIMEOUT))
            break;
    }
    return give_up(unanswered);
}

static bool marks_can_be_trusted(void)
{
    if (tracer->missed_a_page)
        return give_up("a page that the program has sealed could not be opened");
    return (barrier_is_allowed() && facilities_have(FACILITY_COLLECTION)) ||
           give_up(facilities_reason());
}

static void condemn_white_blocks(void)
{
    FOR_EACH_THREAD (thread)
        cache_mark(&thread->cache);
    quarantine_mark();
    cycle.marking = false;
    cycle.in_use_when_marked = heap.in_use;
    cycle.reclaimed_before = sweep_reclaimed().bytes;
    sweep_begin(cycle.plan.purpose == PURPOSE_RECLAIM ? SWEEP_WHITE : SWEEP_SUSPECTING);
}

/* Leaves the sweep to a second pause if this one is the first, and may have met a torn pointer. */
static enum finish take_pause(bool whatever_it_takes, bool is_first)
{
    uint64_t stopped_at;
    if (!stop_world(&stopped_at))
        return FINISH_GIVEN_UP;
    const size_t marked_before = cycle.marked_bytes;
    tracer->reads_sealed = true;

    enum finish result =
        complete_marking(whatever_it_takes ? FOREVER : stopped_at + settings.pause_budget);
    if (result == FINISH_DONE && is_first && world.threads_mid_stride)
        result = FINISH_UNCONFIRMED;
    if (result == FINISH_DONE && settings.verify && !hunts_leaks())
        result = verify();
    if (result == FINISH_DONE && !marks_can_be_trusted())
        result = FINISH_GIVEN_UP;
    if (result == FINISH_DONE)
        condemn_white_blocks();

    tracer->reads_sealed = false;
    cycle.record.marked_paused += cycle.marked_bytes - marked_before;
    world_resume();
    stats_add_pause(&cycle.record, os_now() - stopped_at);
    return result;
}

enum finish cycle_finish(bool whatever_it_takes)
{
    enum finish result = take_pause(whatever_it_takes, true);
    if (result != FINISH_UNCONFIRMED)
        return result;
    world_let_run();
    return take_pause(whatever_it_takes, false);
}

/* Returns the bytes of the suspects that it spared. */
static size_t sweep(void)
{
    sweep_finish();
    if (cycle.plan.purpose == PURPOSE_RECLAIM || cycle.plan.purpose == PURPOSE_SUSPECT)
        return 0;
    const size_t spared = suspects_test(tracer);
    if (cycle.plan.purpose == PURPOSE_RECLAIM_CAUTIOUSLY) {
        sweep_begin(SWEEP_WHITE_SUSPECTS);
        sweep_finish();
    }
    return spared;
}

struct cycle_result cycle_end(void)
{
    struct cycle_record *record = &cycle.record;
    size_t spared = 0;
    barrier_stop();
    if (record->given_up) {
        cycle.in_use_when_marked = heap.in_use;
    } else {
        spared = sweep();
        record->reclaimed_bytes = sweep_reclaimed().bytes - cycle.reclaimed_before;
    }
    /* The trap has stayed on until now, so that a raw fork never copies a lock that we hold. */
    if (atomic_exchange(&world.trap_wanted, false) && !record->given_up)
        world_handshake(FIRST_STOP_TIMEOUT);

    record->marked_concurrent = cycle.marked_bytes - record->marked_paused;
    record->faults = barrier_faults() - cycle.faults_before;
    record->heap_after = heap.in_use;
    record->nanoseconds = os_now() - cycle.began_at;
    stats_add_cycle(record);
    const size_t peak = cycle.in_use_when_marked;
    return (struct cycle_result){
        *record,
        {.survived = peak - record->reclaimed_bytes,
         .suspected = spared,
         .reclaimed = record->reclaimed_bytes,
         .root_bytes = record->root_bytes,
         .growth_while_marking = peak - min_size(peak, record->heap_before)}};
}

/* An assistant may hold the last grey blocks, which may lead to most of the heap. */
static void drain(void)
{
    for (unsigned assisting = 1; assisting || !grey_is_empty();) {
        while (cycle_mark(STEP_BYTES))
            continue;
        assisting = cycle.assisting;
        if (assisting && grey_is_empty() && !os_spin(&cycle.assisting, assisting))
            os_wait(&cycle.assisting, assisting, 50 * MICROSECOND);
    }
}

/* Goes on while that helps. Returns false if the cycle was given up. */
static bool converge(void)
{
    if (!cycle_shade_roots())
        return false;
    drain();
    if (cycle.record.barrier == BARRIER_MPROTECT && !mprotect_is_enabled() && !arm())
        return false;
    size_t before = SIZE_MAX;
    for (int round = 0; round < MOST_PRECLEANINGS && !cycle.plan.must_hurry(); round++) {
        size_t dirty = cycle_preclean();
        drain();
        if (dirty <= settings.pause_budget / DIRTY_PAGE_COST || dirty >= before)
            break;
        before = dirty;
    }
    return true;
}

struct cycle_result cycle_run(const struct cycle_plan *plan)
{
    if (!cycle_begin(plan))
        return cycle_end();
    if (cycle.record.barrier == BARRIER_NONE) {
        cycle_finish(true);
        return cycle_end();
    }
    for (int attempt = 1; converge(); attempt++)
        if (cycle_finish(attempt == FINISH_ATTEMPTS || plan->must_hurry()) != FINISH_OVER_BUDGET)
            break;
    return cycle_end();
}

void cycle_reset(void)
{
    cycle.marking = false;
    cycle.assisting = 0;
    grey_reset();
}
