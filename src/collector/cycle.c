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
 * spare     Only if the policy does. The pause holds the marks, and the policy blackens the white
 *           blocks that are to stay. The program runs meanwhile, and may take a pointer out of one
 *           before it is scanned. So the cycle precleans and finishes again.
 * end       The protection is dropped, and white blocks become free, span by span.
 *
 * When a thread or a root cannot be seen, the cycle is given up and reclaims nothing. */
#include "collector/cycle.h"

#include "barrier/facilities.h"
#include "barrier/tripwire.h"
#include "collector/crew.h"
#include "collector/dirty.h"
#include "collector/gate.h"
#include "collector/throttle.h"
#include "collector/tracked.h"
#include "collector/verify.h"
#include "heap/marks.h"
#include "heap/tables.h"
#include "mark/grey.h"
#include "mark/noise.h"
#include "os/clock.h"
#include "os/proc.h"
#include "os/task.h"
#include "roots/entrusted.h"
#include "roots/roots.h"
#include "roots/served.h"
#include "roots/watch.h"
#include "signals/actions.h"
#include "spans/large.h"
#include "spans/spans.h"
#include "spans/sweep.h"
#include "spans/units.h"
#include "threads/faults.h"
#include "threads/handshake.h"
#include "threads/trap.h"

enum {
    MOST_PRECLEANINGS = 12, /* before each attempt to finish */
    FINISH_ATTEMPTS = 6,
    VERIFY_ATTEMPTS = 8,
    HARDEST_BRAKE = 6,
};
#define PAUSED_STEP_BYTES (32 * KIB)
#define HANDSHAKE_TIMEOUT (2 * SECOND)
#define FIRST_STOP_TIMEOUT (10 * MILLISECOND)

/* What a dirty page takes of the pause budget, with room for the blocks that it leads to. */
#define DIRTY_PAGE_COST (8 * MICROSECOND)

/* Roots of this size would take a good part of the default budget. */
#define LARGE_ROOTS MIB

static const char unanswered[] = "a thread did not answer";
static const char unknown_roots[] = "the roots could not be listed";

static struct cycle_settings settings;
static struct tracer *tracer; /* the marker's */

static struct {
    struct cycle_plan plan;
    struct cycle_record record;
    uint64_t began_at;
    size_t faults_before, reclaimed_before, in_use_when_marked;
    size_t scanned_root_bytes; /* in the last pass */
    _Atomic unsigned brake;
    size_t in_use_when_held, born_black;
    struct sparing sparing;
} cycle;

bool cycle_init(const struct cycle_settings *given)
{
    settings = *given;
    const bool has_verifier = !settings.verify || verify_init();
    const bool has_tracers = crew_init(settings.markers);
    tracer = crew_own_tracer();
    return has_tracers && has_verifier;
}

struct tracer *cycle_tracer(void)
{
    return tracer;
}

/* While this holds, the cycle cares more for ending soon than for a short pause. */
static bool must_hurry(void)
{
    return cycle.plan.may_hurry && (gate_is_suspended() || throttle_is_overrun());
}

static bool give_up(const char *reason)
{
    ASSERT(reason);
    cycle.record.given_up = reason;
    crew_accept_help(false);
    return false;
}

/* Returns how many more mappings the kernel would allow, or 0 on failure. */
static size_t survey(void)
{
    struct survey found;
    if (!mappings_survey(&found, barrier_cede))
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
    uint32_t lapses = barrier_count_lapses();
    if (!threads_handshake(HANDSHAKE_TIMEOUT))
        return give_up(unanswered);
    actions_reroute();
    size_t spare_mappings = survey();
    if (!spare_mappings)
        return give_up(unknown_roots);
    if (barrier_is_allowed())
        barrier_enable(lapses, spare_mappings);
    return true;
}

static enum barrier_kind start_barrier(enum barrier_kind kind)
{
    for (const char *obstacle = barrier_start(kind); obstacle; obstacle = barrier_start(kind)) {
        facilities_lose(1U << kind, obstacle);
        kind = facilities_barrier();
    }
    if (barrier_needs_trap())
        trap_want(true);
    return kind;
}

bool cycle_begin(const struct cycle_plan *plan)
{
    ASSERT(plan->policy->condemn && !threads_are_stopped() && !crew_accepts_help());
    cycle.plan = *plan;
    cycle.sparing = (struct sparing){0};
    cycle.born_black = 0;
    tripwire_lift(); /* or the survey would take its pages for the program's */
    tables_note_cycle(STAGE_PREPARING);
    tracked_note_cycle(true);
    cycle.began_at = os_now();
    cycle.faults_before = barrier_faults();
    actions_claim(SIGSEGV);
    actions_claim(SIGBUS);
    actions_reroute();
    if (served_look_for_descriptor())
        facilities_lose(FACILITY_USERFAULT, FACILITY_REASON_OWN_USERFAULT);
    cycle.record =
        (struct cycle_record){.barrier = start_barrier(plan->barrier), .heap_before = heap.in_use};
    if (!arm())
        return false;
    if (!barrier_is_allowed()) {
        barrier_stop();
        cycle.record.barrier = start_barrier(BARRIER_NONE);
    }

    entrusted_review(threads_find_living());
    sweep_finish(); /* a forked child inherits what its parent's marker had left */
    marks_begin_round();
    if (settings.verify)
        verify_begin_round();
    crew_begin_round();
    if (cycle.record.barrier != BARRIER_NONE)
        dirty_protect_pages_in_use();
    tables_note_cycle(STAGE_SCANNING);
    crew_accept_help(true);
    return true;
}

static void scan_root(struct range range, void *unused)
{
    (void)unused;
    const size_t skipped = tracer->skipped_pages;
    cycle.scanned_root_bytes += range_is_empty(range) ? 0 : range_size(range);
    tracer_scan_root(tracer, range);
    if (tracer->skipped_pages != skipped)
        roots_note_unreadable(range);
}

static bool scan_roots(unsigned flags)
{
    flags |= (cycle.plan.policy->omits_dead_stacks ? ROOTS_WITHOUT_DEAD_STACKS : 0) |
             (watch_has_started() ? ROOTS_WITHOUT_UNCHANGED : 0);
    cycle.scanned_root_bytes = 0;
    const bool are_known = roots_visit(flags, scan_root, NULL);
    cycle.record.root_bytes = max_size(cycle.record.root_bytes, cycle.scanned_root_bytes);
    return are_known || give_up(unknown_roots);
}

bool cycle_shade_roots(void)
{
    ASSERT(crew_accepts_help());
    return scan_roots(0);
}

bool cycle_mark(size_t budget)
{
    return crew_mark(budget);
}

size_t cycle_progress(void)
{
    return crew_accepts_help() ? crew_marked_bytes() : SIZE_MAX;
}

unsigned cycle_brake(void)
{
    return cycle.brake;
}

size_t cycle_preclean(void)
{
    ASSERT(crew_accepts_help() && !threads_are_stopped());
    cycle.record.precleanings++;
    size_t pages = dirty_preclean(tracer);
    if (cycle.record.root_bytes >= LARGE_ROOTS && facilities_have(FACILITY_WATCH) &&
        task_has_own_descriptors())
        watch_start();
    if (watch_has_started() && scan_roots(ROOTS_WATCHED_ONLY))
        pages += cycle.scanned_root_bytes / PAGE_BYTES;
    return pages;
}

/* Unless the trap has seen every call, the mappings may have changed since they were surveyed. */
static bool scan_roots_in_pause(void)
{
    if (!barrier_has_seen_every_call() && !survey())
        return give_up(unknown_roots);
    return scan_roots(ROOTS_STOPPED);
}

static enum finish drain_in_pause(uint64_t deadline)
{
    for (;;) {
        while (crew_mark(PAUSED_STEP_BYTES))
            if (os_now() > deadline)
                return FINISH_OVER_BUDGET;
        if (!grey_take_overflow())
            return FINISH_DONE;
        marks_blacken_pages(heap_range()); /* for blocks yet to be born in the dropped slots */
        tracer_rescan(tracer, heap_range());
    }
}

/* With the world stopped. The roots must be scanned however long they take, so what comes after
 * them always gets a part of the budget. */
static enum finish complete_marking(uint64_t deadline)
{
    ASSERT(threads_are_stopped());
    if (!scan_roots_in_pause())
        return FINISH_GIVEN_UP;
    barrier_find_writes();
    if (threads_stopped_mid_stride())
        tracked_touch_all();
    deadline = max_size(deadline, os_now() + settings.pause_budget / 2);
    return dirty_rescan(tracer, deadline) ? drain_in_pause(deadline) : FINISH_OVER_BUDGET;
}

/* Threads in safe regions go on receiving data and signal frames, so a stale address can turn up
 * after the scan. Marking again finds that one, and does not find one that the barrier missed. It
 * might by chance find one in a tracked block, which therefore gets no second try. */
static enum finish verify(void)
{
    ASSERT(threads_are_stopped());
    size_t lost_before = 0;
    for (int attempt = 0; attempt < VERIFY_ATTEMPTS; attempt++) {
        const struct verdict verdict = verify_marks(tracer);
        if (!verdict.lost)
            return FINISH_DONE;
        if (verdict.tracked_holder || verdict.lost == lost_before)
            verify_fail(verdict);
        lost_before = verdict.lost;
        if (complete_marking(FOREVER) != FINISH_DONE)
            return FINISH_GIVEN_UP;
    }
    give_up("memory went on changing while it was verified");
    return FINISH_GIVEN_UP;
}

/* One thread that is slow to answer does not keep the others waiting for long. */
static bool stop_world(uint64_t *stopped_at)
{
    for (uint64_t timeout = FIRST_STOP_TIMEOUT; timeout < HANDSHAKE_TIMEOUT; timeout *= 2) {
        const bool stopped = threads_stop(timeout, must_hurry());
        *stopped_at = threads_stopped_at();
        if (stopped)
            return true;
        stats_add_pause(&cycle.record, os_now() - *stopped_at);
        if (!threads_handshake(HANDSHAKE_TIMEOUT))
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

/* For the checking build. With the world stopped no thread is inside any of these structures. */
static void check_structures(void)
{
    FOR_EACH_THREAD (thread)
        thread_check(thread);
    spans_check();
    tracer_check(tracer);
    ASSERT(!tracer->depth && !tracer->candidate_count && grey_is_empty());
}

static void mark_caches(void)
{
    ASSERT(threads_are_stopped());
    FOR_EACH_THREAD (thread)
        cache_mark(&thread->cache);
}

static void end_marking(void)
{
    crew_accept_help(false);
    cycle.brake = 0;
    cycle.in_use_when_marked = heap.in_use;
    cycle.reclaimed_before = sweep_reclaimed().bytes;
    if (atomic_exchange(&marks.are_held, false))
        cycle.born_black =
            cycle.in_use_when_marked - min_size(cycle.in_use_when_marked, cycle.in_use_when_held);
}

static void condemn_white_blocks(void)
{
    if (CHECKING)
        check_structures();
    end_marking();
    mark_caches();
    cycle.plan.policy->condemn();
    ASSERT(sweep_is_pending());
}

/* Returns whether the cycle must go on to sweep. */
static bool spare(void)
{
    ASSERT(marks.are_held);
    cycle.sparing = cycle.plan.policy->spare(tracer);
    crew_work_alone(false);
    if (!cycle.sparing.leaves_any)
        end_marking();
    return cycle.sparing.leaves_any;
}

/* Without a barrier a second pause would scan everything again, so the sparing is done in this. */
static enum finish hold_marks(void)
{
    marks.are_held = true;
    crew_work_alone(true); /* the policy must see all that it spares */
    cycle.in_use_when_held = heap.in_use;
    mark_caches();
    if (cycle.record.barrier != BARRIER_NONE)
        return FINISH_HELD;
    return spare() ? drain_in_pause(FOREVER) : FINISH_ALL_SPARED;
}

static enum finish confirm(enum finish result)
{
    if (result == FINISH_DONE && settings.verify && cycle.plan.policy->reclaims)
        result = verify();
    return result == FINISH_DONE && !marks_can_be_trusted() ? FINISH_GIVEN_UP : result;
}

/* Leaves the sweep to a second pause if this one is the first, and may have met a torn pointer. */
static enum finish take_pause(bool whatever_it_takes, bool is_first)
{
    uint64_t stopped_at;
    if (!stop_world(&stopped_at))
        return FINISH_GIVEN_UP;
    const size_t marked_before = crew_marked_bytes();
    const os_sigset admitted = faults_admit();
    tracer->reads_sealed = true;

    enum finish result =
        complete_marking(whatever_it_takes ? FOREVER : stopped_at + settings.pause_budget / 4 * 3);
    if (result == FINISH_DONE && is_first && threads_stopped_mid_stride())
        result = FINISH_UNCONFIRMED;
    result = confirm(result);
    if (result == FINISH_DONE && cycle.plan.policy->spare && !marks.are_held)
        result = confirm(hold_marks());
    if (result == FINISH_DONE)
        condemn_white_blocks();

    tracer->reads_sealed = false;
    faults_shut_out(admitted);
    cycle.record.marked_paused += crew_marked_bytes() - marked_before;
    threads_resume();
    stats_add_pause(&cycle.record, os_now() - stopped_at);
    return result;
}

enum finish cycle_finish(bool whatever_it_takes)
{
    ASSERT(crew_accepts_help() && !cycle.record.given_up);
    enum finish result = take_pause(whatever_it_takes, true);
    if (result != FINISH_UNCONFIRMED)
        return result;
    threads_let_run();
    return take_pause(whatever_it_takes, false);
}

/* Returns the bytes of the suspects that it spared. */
static size_t sweep(void)
{
    sweep_finish();
    if (!cycle.plan.policy->conclude)
        return 0;
    const os_sigset admitted = faults_admit();
    const size_t spared = cycle.plan.policy->conclude(tracer);
    faults_shut_out(admitted);
    return spared;
}

struct cycle_result cycle_end(void)
{
    ASSERT(!threads_are_stopped() && !crew_accepts_help());
    struct cycle_record *record = &cycle.record;
    size_t spared = 0;
    cycle.brake = 0;
    marks.are_held = false;
    tracked_note_cycle(false);
    verify_end_round();
    barrier_stop();
    watch_stop();
    if (record->given_up) {
        cycle.in_use_when_marked = heap.in_use;
    } else {
        spared = sweep();
        record->reclaimed_bytes = sweep_reclaimed().bytes - cycle.reclaimed_before;
    }
    large_weigh(WEIGH_ALL);
    const size_t untouched = heap.untouched,
                 young = max_size(marks_young_bytes(), cycle.born_black);
    tables_note_cycle(STAGE_IDLE);
    units_catch_up();

    /* The trap has stayed on until now, so that a raw fork never copies a lock that we hold. */
    const bool had_trap = trap_is_wanted() && !tripwire_is_set();
    trap_want(tripwire_is_set());
    if (had_trap && !record->given_up)
        threads_handshake(FIRST_STOP_TIMEOUT);

    record->marked_concurrent = crew_take_marked_bytes() - record->marked_paused;
    record->faults = barrier_faults() - cycle.faults_before;
    record->heap_after = heap.in_use;
    record->nanoseconds = os_now() - cycle.began_at;
    stats_add_cycle(record);
    const size_t peak = cycle.in_use_when_marked;
    const size_t growth = peak - min_size(peak, record->heap_before);
    const size_t kept = peak - record->reclaimed_bytes;
    const size_t survived = kept - min_size(young, min_size(growth, kept));
    /* Neither what has been made since the marking counts, nor what has been freed. */
    const size_t resident = min_size(kept - min_size(kept, untouched), heap_resident_bytes());
    return (struct cycle_result){
        *record,
        {.survived = survived,
         .untouched = survived - min_size(survived, resident),
         .suspected = spared + cycle.sparing.doubtful_bytes + noise_kept_bytes(),
         .reclaimed = record->reclaimed_bytes,
         .root_bytes = record->root_bytes,
         .growth_while_marking = growth,
         .spares = cycle.plan.policy->spare,
         .wants_cycle_soon = cycle.sparing.wants_cycle_soon}};
}

/* A program that writes all over the heap would dirty every page anyway, a fault at a time. It runs
 * free instead, and precleaning scans the black pages again in the order of their addresses. */
static void lift_barrier_if_crowded(void)
{
    if (barrier_is_crowded())
        barrier_lift();
}

static void brake_harder(void)
{
    cycle.brake += cycle.brake < HARDEST_BRAKE;
}

/* Goes on while that helps. Returns false if the cycle was given up. */
static bool converge(bool is_first)
{
    if (!cycle_shade_roots())
        return false;
    crew_drain(is_first ? lift_barrier_if_crowded : NULL);
    const bool has_lapsed = barrier_needs_trap() && !barrier_has_seen_every_call();
    if (has_lapsed && !arm())
        return false;
    size_t before = SIZE_MAX;
    for (int round = 0; round < MOST_PRECLEANINGS && !must_hurry(); round++) {
        const size_t marked_before = crew_marked_bytes();
        size_t work = cycle_preclean();
        if (cycle.record.given_up)
            return false;
        crew_drain(NULL);
        work += (crew_marked_bytes() - marked_before) / PAGE_BYTES;
        if (work <= settings.pause_budget / DIRTY_PAGE_COST ||
            (work >= before && cycle.brake == HARDEST_BRAKE))
            break;
        if (work > before / 2)
            brake_harder();
        before = work;
    }
    return true;
}

static enum finish converge_and_finish(bool is_first)
{
    for (int attempt = 1; converge(is_first && attempt == 1); attempt++, brake_harder()) {
        const enum finish result = cycle_finish(attempt == FINISH_ATTEMPTS || must_hurry());
        if (result != FINISH_OVER_BUDGET)
            return result;
    }
    return FINISH_GIVEN_UP;
}

struct cycle_result cycle_run(const struct cycle_plan *plan)
{
    if (!cycle_begin(plan))
        return cycle_end();
    if (cycle.record.barrier == BARRIER_NONE)
        cycle_finish(true);
    else if (converge_and_finish(true) == FINISH_HELD && spare())
        converge_and_finish(false);
    return cycle_end();
}

void cycle_reset(void)
{
    cycle.brake = 0;
    marks.are_held = false;
    tracked_note_cycle(false);
    verify_end_round();
    crew_reset();
}
