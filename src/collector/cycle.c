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
 * A cycle collects one realm (heap/realms.h). One for the guests has a few more steps, which
 * collector/guest.h lists.
 *
 * When a thread or a root cannot be seen, the cycle is given up and reclaims nothing. */
#include "collector/cycle.h"

#include "barrier/facilities.h"
#include "barrier/tripwire.h"
#include "collector/announce.h"
#include "collector/arming.h"
#include "collector/crew.h"
#include "collector/dirty.h"
#include "collector/ongoing.h"
#include "collector/pause.h"
#include "collector/throttle.h"
#include "collector/tracked.h"
#include "collector/verify.h"
#include "heap/marks.h"
#include "heap/tables.h"
#include "mark/grey.h"
#include "mark/noise.h"
#include "os/clock.h"
#include "os/task.h"
#include "profile/samples.h"
#include "roots/dormant.h"
#include "roots/entrusted.h"
#include "roots/roots.h"
#include "roots/watch.h"
#include "signals/actions.h"
#include "spans/large.h"
#include "spans/small.h"
#include "spans/sweep.h"
#include "spans/units.h"
#include "threads/faults.h"
#include "threads/handshake.h"
#include "threads/trap.h"

enum {
    MOST_PRECLEANINGS = 12, /* before each attempt to finish */
    FINISH_ATTEMPTS = 6,
    HARDEST_BRAKE = 6,
};

/* What a dirty page takes of the pause budget, with room for the blocks that it leads to. */
#define DIRTY_PAGE_COST (8 * MICROSECOND)

#define FIRST_REST (100 * MILLISECOND)
#define LONGEST_REST (30 * SECOND)

/* Roots of this size would take a good part of the default budget. */
#define LARGE_ROOTS MIB

bool cycle_init(const struct cycle_settings *given)
{
    ongoing.settings = *given;
    const bool has_verifier = !ongoing.settings.verify || verify_init();
    const bool has_tracers = crew_init(ongoing.settings.markers);
    ongoing.tracer = crew_own_tracer();
    return has_tracers && has_verifier;
}

void cycle_set_pause_budget(uint64_t nanoseconds)
{
    ongoing.settings.pause_budget = nanoseconds;
}

struct tracer *cycle_tracer(void)
{
    return ongoing.tracer;
}

static void watch_if_worthwhile(size_t root_bytes)
{
    if (root_bytes >= LARGE_ROOTS && facilities_have(FACILITY_WATCH) && task_has_own_descriptors())
        watch_start();
}

bool cycle_begin(const struct cycle_plan *plan)
{
    ASSERT(plan->policy->condemn && !threads_are_stopped() && !crew_accepts_help());
    const size_t last_root_bytes = ongoing.record.root_bytes;
    ongoing.plan = *plan;
    ongoing.sparing = (struct sparing){0};
    ongoing.born_black = 0;
    heap.realm = plan->policy->realm;
    tripwire_lift(); /* or the survey would take its pages for the program's */
    tables_note_cycle(STAGE_PREPARING);
    tracked_note_cycle(true);
    ongoing.began_at = os_now();
    ongoing.faults_before = barrier_faults();
    actions_claim(SIGSEGV);
    actions_claim(SIGBUS);
    actions_reroute();
    ongoing.record = (struct cycle_record){.realm = heap_realm(), .heap_before = ongoing_in_use()};
    if (!arming_begin(plan->starts_with_pause ? BARRIER_NONE : plan->barrier))
        return false;

    entrusted_review(threads_find_living());
    sweep_finish(); /* a forked child inherits what its parent's marker had left */
    marks_begin_round();
    if (ongoing.settings.verify)
        verify_begin_round();
    crew_begin_round();
    if (ongoing.record.barrier != BARRIER_NONE) {
        dirty_protect_pages_in_use();
        /* Guests' cycles are so short that a second scan of the roots would show. */
        if (ongoing_guest())
            watch_if_worthwhile(last_root_bytes);
    }
    tables_note_cycle(STAGE_SCANNING);
    crew_accept_help(true);
    if (ongoing_guest())
        ongoing_guest()->begin_marking(ongoing.tracer);
    else
        guest_blacken_all(ongoing.record.barrier != BARRIER_NONE ? ongoing.tracer : NULL);
    return true;
}

bool cycle_shade_roots(void)
{
    ASSERT(crew_accepts_help());
    return ongoing_scan_roots(0);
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
    return ongoing.brake;
}

size_t cycle_preclean(void)
{
    ASSERT(crew_accepts_help() && !threads_are_stopped());
    ongoing.record.precleanings++;
    if (!ongoing.plan.policy->omits_dead_stacks)
        dormant_find(ongoing.plan.gives_back, ongoing_scan_root);
    if (ongoing_guest())
        ongoing_guest()->prepare_pause(ongoing.tracer);
    size_t pages = dirty_preclean(ongoing.tracer);
    watch_if_worthwhile(ongoing.record.root_bytes);
    if (watch_has_started() && ongoing_scan_roots(ROOTS_WATCHED_ONLY))
        pages += ongoing.scanned_root_bytes / PAGE_BYTES;
    return pages;
}

/* Returns the bytes of the suspects that it spared. */
static size_t sweep(void)
{
    sweep_finish();
    if (!ongoing.plan.policy->conclude)
        return 0;
    const os_sigset admitted = faults_admit();
    const size_t spared = ongoing.plan.policy->conclude(ongoing.tracer);
    faults_shut_out(admitted);
    return spared;
}

struct cycle_result cycle_end(void)
{
    ASSERT(!threads_are_stopped() && !crew_accepts_help());
    struct cycle_record *record = &ongoing.record;
    size_t spared = 0;
    ongoing.brake = 0;
    marks.are_held = false;
    marks.births_are_black = false;
    tracked_note_cycle(false);
    verify_end_round();
    barrier_stop();
    watch_stop();
    if (record->given_up) {
        ongoing.in_use_when_marked = ongoing_in_use();
    } else {
        if (!ongoing_guest())
            samples_judge();
        spared = sweep();
        record->reclaimed_bytes = sweep_reclaimed().bytes - ongoing.reclaimed_before;
    }
    if (!ongoing_guest())
        large_weigh(WEIGH_ALL);
    const size_t untouched = heap.untouched,
                 young = max_size(marks_young_bytes(), ongoing.born_black);
    tables_note_cycle(STAGE_IDLE);
    heap.realm = REALM_MALLOC;
    if (ongoing.plan.gives_back) {
        small_trim();
        units_trim();
    }
    grey_shrink();
    units_catch_up();

    /* The trap has stayed on until now, so that a raw fork never copies a lock that we hold. */
    const bool had_trap = trap_is_wanted() && !tripwire_is_set();
    trap_want(tripwire_is_set());
    if (had_trap && !record->given_up)
        threads_handshake(FIRST_STOP_TIMEOUT);

    record->marked_concurrent = crew_take_marked_bytes() - record->marked_paused;
    record->faults = barrier_faults() - ongoing.faults_before;
    record->heap_after = *heap_in_use_by(record->realm);
    record->nanoseconds = os_now() - ongoing.began_at;
    const size_t peak = ongoing.in_use_when_marked;
    const size_t growth = peak - min_size(peak, record->heap_before);
    const size_t kept = peak - record->reclaimed_bytes;
    stats_add_cycle(record, kept);
    const size_t survived = kept - min_size(young, min_size(growth, kept));
    /* Neither what has been made since the marking counts, nor what has been freed. */
    const size_t resident = min_size(kept - min_size(kept, untouched), heap_resident_bytes());
    return (struct cycle_result){
        *record,
        {.survived = survived,
         .untouched = survived - min_size(survived, resident),
         .suspected = spared + ongoing.sparing.doubtful_bytes + noise_kept_bytes(),
         .marked = record->marked_concurrent + record->marked_paused,
         .reclaimed = record->reclaimed_bytes,
         .root_bytes = record->root_bytes,
         .growth_while_marking = growth,
         .had_barrier = record->barrier != BARRIER_NONE,
         .confirms = ongoing.plan.policy->conclude,
         .spares = ongoing.plan.policy->spare,
         .wants_cycle_soon = ongoing.sparing.wants_cycle_soon,
         .has_seen_enough = ongoing.sparing.has_seen_enough}};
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
    ongoing.brake += ongoing.brake < HARDEST_BRAKE;
}

/* Goes on while that helps. Returns false if the cycle was given up. */
static bool converge(bool is_first)
{
    if (!cycle_shade_roots())
        return false;
    crew_drain(is_first ? lift_barrier_if_crowded : NULL);
    size_t before = SIZE_MAX;
    for (int round = 0; round < MOST_PRECLEANINGS && !ongoing_must_hurry(); round++) {
        if (!arming_recover())
            return false;
        const size_t marked_before = crew_marked_bytes();
        size_t work = cycle_preclean();
        if (ongoing.record.given_up)
            return false;
        crew_drain(NULL);
        work += (crew_marked_bytes() - marked_before) / PAGE_BYTES;
        if (arming_can_mend_upset())
            continue;
        if (work <= ongoing.settings.pause_budget / DIRTY_PAGE_COST ||
            (work >= before && ongoing.brake == HARDEST_BRAKE))
            break;
        if (work > before / 2)
            brake_harder();
        before = work;
    }
    return true;
}

static bool is_needed_soon(void)
{
    return !ongoing.plan.is_awaited || ongoing.plan.is_awaited() || ongoing_must_hurry() ||
           throttle_memory_is_short() || (guest_present() && guest_present()->memory_is_short()) ||
           !threads_find_living();
}

/* When the attempts have run out, a pause ignores the budget only if the cycle is needed. Until
 * then the program gets longer and longer rests, in which it may calm down. */
static enum finish converge_and_finish(bool is_first)
{
    uint64_t rest = FIRST_REST;
    for (int attempt = 1; converge(is_first && attempt == 1); attempt++, brake_harder()) {
        const bool is_last = attempt >= FINISH_ATTEMPTS && is_needed_soon();
        const enum finish result = cycle_finish(is_last || ongoing_must_hurry());
        if (result != FINISH_OVER_BUDGET)
            return result;
        if (attempt < FINISH_ATTEMPTS)
            continue;
        ongoing.brake = 0;
        if (!arming_rest(rest, is_needed_soon))
            break;
        rest = min_size(2 * rest, LONGEST_REST);
    }
    return FINISH_GIVEN_UP;
}

/* Returns whether the cycle goes on. What the pause has marked stays, since every page is still
 * open. */
static bool try_one_pause(void)
{
    return cycle_finish(false) == FINISH_OVER_BUDGET && arming_begin(ongoing.plan.barrier);
}

struct cycle_result cycle_run(const struct cycle_plan *plan)
{
    if (!cycle_begin(plan) || (plan->starts_with_pause && !try_one_pause()))
        return cycle_end();
    if (ongoing.record.barrier == BARRIER_NONE) {
        cycle_finish(true);
    } else if (converge_and_finish(true) == FINISH_HELD && pause_spare()) {
        announce_verdicts(); /* before they take effect, for the program may end at any time */
        converge_and_finish(false);
    }
    return cycle_end();
}

void cycle_reset(void)
{
    ongoing.surveyed_at = 0;
    heap.realm = REALM_MALLOC;
    ongoing.brake = 0;
    marks.are_held = false;
    marks.births_are_black = false;
    tracked_note_cycle(false);
    verify_end_round();
    crew_reset();
}
