#include "collector/pause.h"

#include "barrier/facilities.h"
#include "collector/crew.h"
#include "collector/dirty.h"
#include "collector/ongoing.h"
#include "collector/tracked.h"
#include "collector/verify.h"
#include "heap/marks.h"
#include "mark/grey.h"
#include "profile/samples.h"
#include "roots/dormant.h"
#include "roots/roots.h"
#include "spans/spans.h"
#include "spans/sweep.h"
#include "threads/faults.h"
#include "threads/handshake.h"

enum { VERIFY_ATTEMPTS = 8 };
#define PAUSED_STEP_BYTES (32 * KIB)

/* A pause would wait for ever at a page that the program has come to serve. To look for its
 * userfaultfd takes time for each descriptor, and is needless if all is private and the heap is
 * ours: no other page is read unless it is mapped. */
static bool catch_up_with_unseen_calls(void)
{
    if (!ongoing_survey())
        return false;
    if (!ongoing.has_shared_memory && barrier_claim_heap())
        return true;
    return !ongoing_look_for_userfault() || ongoing_survey();
}

static bool scan_roots_in_pause(void)
{
    if (!barrier_has_seen_every_call() && !catch_up_with_unseen_calls())
        return ongoing_give_up(REASON_UNKNOWN_ROOTS);
    if (!ongoing_scan_roots(ROOTS_STOPPED | ROOTS_SPARING_DORMANT))
        return false;
    if (ongoing_guest())
        ongoing_guest()->shade_roots(ongoing.tracer);
    return true;
}

static enum finish drain_in_pause(uint64_t deadline)
{
    for (;;) {
        while (crew_mark(PAUSED_STEP_BYTES))
            if (os_now() > deadline)
                return FINISH_OVER_BUDGET;
        if (grey_take_overflow()) {
            marks_blacken_pages(heap_range()); /* for blocks yet to be born in the dropped slots */
            tracer_rescan(ongoing.tracer, heap_range());
        } else if (!ongoing_guest() || !ongoing_guest()->shade_more(ongoing.tracer)) {
            return FINISH_DONE;
        }
    }
}

void pause_drain(void)
{
    ASSERT(threads_are_stopped());
    drain_in_pause(FOREVER);
}

/* A pause that may spare the cycle its barrier gets more: with one, the pause would be little
 * shorter. */
static uint64_t least_time_after_roots(void)
{
    const uint64_t budget = ongoing.settings.pause_budget;
    return ongoing.record.barrier == BARRIER_NONE ? 2 * budget : budget / 2;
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
    deadline = max_size(deadline, os_now() + least_time_after_roots());
    return dirty_rescan(ongoing.tracer, deadline) ? drain_in_pause(deadline) : FINISH_OVER_BUDGET;
}

/* Threads in safe regions go on receiving data and signal frames, so a stale address can turn up
 * after the scan. Marking again finds that one, and does not find one that the barrier missed. It
 * might by chance find one in a tracked block, which therefore gets no second try. */
static enum finish verify(void)
{
    ASSERT(threads_are_stopped());
    size_t lost_before = 0;
    for (int attempt = 0; attempt < VERIFY_ATTEMPTS; attempt++) {
        const struct verdict verdict = verify_marks(ongoing.tracer);
        if (!verdict.lost)
            return FINISH_DONE;
        if (verdict.tracked_holder || verdict.lost == lost_before)
            verify_fail(verdict);
        lost_before = verdict.lost;
        if (complete_marking(FOREVER) != FINISH_DONE)
            return FINISH_GIVEN_UP;
    }
    ongoing_give_up("memory went on changing while it was verified");
    return FINISH_GIVEN_UP;
}

/* One thread that is slow to answer does not keep the others waiting for long. */
static bool stop_world(uint64_t waiting_since, uint64_t *stopped_at)
{
    const bool has_waiter = waiting_since != FOREVER;
    for (uint64_t timeout = FIRST_STOP_TIMEOUT; timeout < HANDSHAKE_TIMEOUT; timeout *= 2) {
        const bool stopped = threads_stop(timeout, has_waiter || ongoing_must_hurry());
        *stopped_at = min_size(threads_stopped_at(), waiting_since);
        if (stopped)
            return true;
        stats_add_pause(&ongoing.record, os_now() - *stopped_at);
        if (!threads_handshake(HANDSHAKE_TIMEOUT))
            break;
    }
    return ongoing_give_up(REASON_UNANSWERED);
}

static bool marks_can_be_trusted(void)
{
    if (ongoing.tracer->missed_a_page)
        return ongoing_give_up("a page that the program has sealed could not be opened");
    return (ongoing_barrier_is_allowed() && facilities_have(FACILITY_COLLECTION)) ||
           ongoing_give_up(facilities_reason());
}

/* For the checking build. With the world stopped no thread is inside any of these structures. */
static void check_structures(void)
{
    FOR_EACH_THREAD (thread)
        thread_check(thread);
    spans_check();
    tracer_check(ongoing.tracer);
    ASSERT(!ongoing.tracer->depth && !ongoing.tracer->candidate_count && grey_is_empty());
}

static void mark_caches(void)
{
    ASSERT(threads_are_stopped());
    FOR_EACH_THREAD (thread)
        if (!dormant_has_empty_cache(thread))
            cache_mark(&thread->cache);
}

static void begin_black_births(void)
{
    ASSERT(threads_are_stopped() && !marks.births_are_black);
    marks.births_are_black = true;
    ongoing.in_use_before_black_births = heap.in_use;
    mark_caches();
}

static void end_black_births(void)
{
    ASSERT(!marks.are_held);
    const size_t in_use = heap.in_use;
    if (atomic_exchange(&marks.births_are_black, false))
        ongoing.born_black += in_use - min_size(in_use, ongoing.in_use_before_black_births);
}

static void end_marking(void)
{
    crew_accept_help(false);
    ongoing.brake = 0;
    ongoing.in_use_when_marked = ongoing_in_use();
    ongoing.reclaimed_before = sweep_reclaimed().bytes;
    marks.are_held = false;
    end_black_births();
}

static void condemn_white_blocks(void)
{
    if (CHECKING)
        check_structures();
    end_marking();
    mark_caches();
    ongoing.plan.policy->condemn();
    ASSERT(sweep_is_pending());
}

bool pause_spare(void)
{
    ASSERT(marks.are_held);
    samples_judge();
    ongoing.sparing = ongoing.plan.policy->spare(ongoing.tracer);
    crew_work_alone(false);
    if (!ongoing.sparing.leaves_any)
        end_marking();
    return ongoing.sparing.leaves_any;
}

/* Without a barrier a second pause would scan everything again, so the sparing is done in this. */
static enum finish hold_marks(void)
{
    marks.are_held = true;
    crew_work_alone(true); /* the policy must see all that it spares */
    begin_black_births();
    if (ongoing.record.barrier != BARRIER_NONE)
        return FINISH_HELD;
    return pause_spare() ? drain_in_pause(FOREVER) : FINISH_ALL_SPARED;
}

static enum finish confirm(enum finish result)
{
    if (result == FINISH_DONE && ongoing.settings.verify && ongoing.plan.policy->reclaims)
        result = verify();
    return result == FINISH_DONE && !marks_can_be_trusted() ? FINISH_GIVEN_UP : result;
}

static void tell_guest(enum pause_step step)
{
    if (ongoing_guest())
        ongoing_guest()->note_step(step);
}

/* With `wants_confirmation`, leaves the sweep to a second pause if it may have met a torn pointer.
 */
static enum finish take_pause(bool whatever_it_takes, bool wants_confirmation,
                              uint64_t waiting_since)
{
    uint64_t stopped_at;
    tell_guest(PAUSE_STOPPING);
    if (!stop_world(waiting_since, &stopped_at))
        return FINISH_GIVEN_UP;
    tell_guest(PAUSE_STOPPED);
    if (!marks.are_held)
        end_black_births();
    const size_t marked_before = crew_marked_bytes();
    const os_sigset admitted = faults_admit();
    ongoing.tracer->reads_sealed = true;

    enum finish result = complete_marking(
        whatever_it_takes ? FOREVER : stopped_at + ongoing.settings.pause_budget / 4 * 3);
    if (result == FINISH_DONE && wants_confirmation && threads_stopped_mid_stride())
        result = FINISH_UNCONFIRMED;
    if (result == FINISH_UNCONFIRMED && !marks.are_held)
        begin_black_births();
    result = confirm(result);
    if (result == FINISH_DONE && ongoing.plan.policy->spare && !marks.are_held)
        result = confirm(hold_marks());
    if (result == FINISH_DONE)
        condemn_white_blocks();

    ongoing.tracer->reads_sealed = false;
    faults_shut_out(admitted);
    ongoing.record.marked_paused += crew_marked_bytes() - marked_before;
    tell_guest(PAUSE_RESUMING);
    threads_resume();
    stats_add_pause(&ongoing.record, os_now() - stopped_at);
    tell_guest(PAUSE_RESUMED);
    return result;
}

/* libgc may stop a thread anywhere, so its programs keep their pointers whole. */
static enum finish take_pause_for(const struct guest *guest, bool whatever_it_takes)
{
    uint64_t waiting_since = FOREVER;
    const char *obstacle = guest->enter_pause(&waiting_since);
    if (obstacle) {
        ongoing_give_up(obstacle);
        return FINISH_GIVEN_UP;
    }
    const enum finish result = take_pause(whatever_it_takes, false, waiting_since);
    guest->leave_pause();
    return result;
}

enum finish cycle_finish(bool whatever_it_takes)
{
    ASSERT(crew_accepts_help() && !ongoing.record.given_up);
    if (ongoing_guest())
        return take_pause_for(ongoing_guest(), whatever_it_takes);
    enum finish result = take_pause(whatever_it_takes, true, FOREVER);
    if (result != FINISH_UNCONFIRMED)
        return result;
    if (!threads_let_run(HANDSHAKE_TIMEOUT)) {
        ongoing_give_up(REASON_UNANSWERED);
        return FINISH_GIVEN_UP;
    }
    return take_pause(whatever_it_takes, false, FOREVER);
}
