#include "gc/pace.h"

#include "barrier/facilities.h"
#include "collector/collector.h"
#include "collector/cycle.h"
#include "collector/gate.h"
#include "collector/limit.h"
#include "collector/ration.h"
#include "collector/runner.h"
#include "collector/throttle.h"
#include "gc/finalizers.h"
#include "gc/host.h"
#include "gc/locks.h"
#include "gc/settings.h"
#include "options/current.h"
#include "os/clock.h"
#include "roots/stacks.h"
#include "spans/units.h"

/* Below this, what a cycle costs whatever it marks would outweigh the memory that it saves. */
#define LEAST_HEADROOM MIB

/* A smaller heap is not worth a look at the cgroups in each cycle. */
#define LEAST_FOR_CGROUPS (16 * MIB)

#define STEP_BYTES (64 * KIB)

/* A request is given up after so many cycles that were. */
enum { ATTEMPTS = 3 };

/* A reader that mixes an old plan with a new one misjudges one step. */
static struct {
    struct cycle_outcome last; /* under records_lock, */
    size_t cgroup_limit;       /* as this is */
    _Atomic size_t trigger, goal, ceiling, work, start;
    _Atomic size_t malloc_before; /* in use at the end of the last cycle */
    _Atomic uint32_t completed;   /* the number of the last cycle that was not given up */
    _Atomic uint32_t requested;   /* and of the last that the program has asked for */
    atomic_bool has_lacked_host;  /* the last cycle has */
    size_t tried_in_pause;        /* the size that this cycle began with a pause for; or 0 */
    size_t too_much_for_pause;    /* 0 until such a pause has run out of time */
    _Atomic uint32_t failures;    /* cycles that were given up, and not for want of a host */
} pace;

size_t pace_borrowed_bytes(void)
{
    const size_t in_use = heap_resident_bytes();
    return finalizers_exist() ? in_use - min_size(in_use, pace.malloc_before) : 0;
}

static size_t weight(void)
{
    return heap.guests_in_use + pace_borrowed_bytes();
}

static size_t lower_limit(size_t one, size_t other)
{
    return one && other ? min_size(one, other) : one | other;
}

/* The option is for both realms together. */
static size_t limit_in_force(void)
{
    const size_t shared = options.limit == OPTION_AUTO ? pace.cgroup_limit
                          : options.limit
                              ? max_size(options.limit - min_size(options.limit, heap.in_use), 1)
                              : 0;
    return lower_limit(shared, gc_settings.largest_heap);
}

/* libgc collects once twice what it scans, over the divisor, has been allocated. */
void pace_plan_again(void)
{
    records_lock(current_thread);
    const size_t survived = pace.last.survived, least_heap = gc_settings.least_heap;
    const struct pacer_settings settings = {
        .growth =
            options.growth ? options.growth : max_size(200 / max_size(GC_free_space_divisor, 1), 1),
        .limit = limit_in_force(),
        .least_headroom = max_size(max_size(LEAST_HEADROOM, gc_settings.least_headroom),
                                   least_heap - min_size(least_heap, survived)),
        .limit_is_hard = true};
    const struct pace plan = pacer_plan(&settings, &pace.last);
    pace.trigger = options.stress ? 0 : plan.trigger;
    pace.goal = plan.goal;
    pace.ceiling = plan.ceiling;
    pace.work = plan.work;
    records_unlock(current_thread);
    units_expect_demand(REALM_GUEST, plan.ceiling - survived);
}

/* The barrier would then cost more than the marking, and hardly shorten the pause. New guests are
 * mostly garbage, and roots mostly hold no pointers, so each counts for a part. */
static bool fits_in_one_pause(void)
{
    enum { PART_OF_NEW = 8, PART_OF_ROOTS = 4 };
    records_lock(current_thread);
    const struct cycle_outcome last = pace.last;
    records_unlock(current_thread);
    const size_t in_use = heap.guests_in_use, young = in_use - min_size(in_use, last.survived);
    const size_t bytes = last.marked + young / PART_OF_NEW + last.root_bytes / PART_OF_ROOTS;
    const bool fits = options.barrier == OPTION_BARRIER_AUTO && !options.stress &&
                      last.root_bytes &&
                      bytes <= lower_limit(pacer_bytes_marked_in(options.pause * MICROSECOND),
                                           pace.too_much_for_pause);
    pace.tried_in_pause = fits ? bytes : 0;
    return fits;
}

/* The machine may only have been busy, and so a size that has failed is tried again after some
 * cycles. */
static void learn_from_pause(const struct cycle_outcome *outcome)
{
    if (pace.tried_in_pause && outcome->had_barrier)
        pace.too_much_for_pause = pace.tried_in_pause - pace.tried_in_pause / 4;
    else
        pace.too_much_for_pause =
            min_size(pace.too_much_for_pause + pace.too_much_for_pause / 32, HEAP_CAPACITY);
}

/* A cycle that begins far too late, as after GC_enable, gets the runway that was planned. Not so if
 * the last lacked a host, for only a thread that waits at the ceiling is sure to be one. */
bool pace_begin_cycle(void)
{
    const size_t start = weight(), trigger = options.stress ? pace.goal : pace.trigger;
    const bool is_late = start > pace.ceiling + (pace.goal - pace.work);
    const size_t delay = is_late && !pace.has_lacked_host ? start - trigger : 0;
    pace.start = start;
    pace.goal += delay;
    pace.ceiling += delay;
    return fits_in_one_pause();
}

/* After a cycle that was given up, all counts as live, unless the next one may well succeed. */
void pace_end_cycle(const struct cycle_outcome *outcome)
{
    const size_t in_use = heap.guests_in_use, resident = heap_resident_bytes();
    const size_t for_malloc =
        options.limit == OPTION_AUTO && in_use >= LEAST_FOR_CGROUPS ? limit_from_cgroups() : 0;
    const size_t for_both = for_malloc + in_use;
    records_lock(current_thread);
    pace.cgroup_limit = for_malloc ? max_size(for_both - min_size(for_both, resident), 1) : 0;
    if (outcome)
        pace.last = *outcome;
    else if (!host_was_lacking())
        pace.last.survived = pace.last.marked = in_use;
    pace.last.untouched = 0;
    records_unlock(current_thread);
    if (outcome)
        learn_from_pause(outcome);
    pace.has_lacked_host = host_was_lacking();
    pace.failures += !outcome && !host_was_lacking();
    pace.malloc_before = resident;
    pace_plan_again();
    if (outcome)
        pace.completed = runner_count_begun(REALM_GUEST);
}

bool pace_memory_is_short(void)
{
    return weight() >= pace.goal;
}

size_t pace_heap_bytes(void)
{
    const size_t planned = lower_limit(pace.goal, gc_settings.largest_heap);
    return align_up(max_size(planned, heap.guests_in_use), PAGE_BYTES);
}

static bool says_stop(struct thread *self, GC_stop_func should_stop)
{
    if (should_stop == settings_never_stop)
        return false;
    const struct shelter shelter = host_take_shelter(self);
    const bool stops = should_stop();
    host_leave_shelter(shelter);
    return stops;
}

static bool can_wait(const struct thread *self)
{
    return !self->busy && !GC_dont_gc && !allocation_lock_is_mine();
}

/* The cycle may be malloc's, whose end is no news to the guests. */
static void wait_for_cycle(struct thread *self, uint32_t news, uint64_t nanoseconds)
{
    while (nanoseconds && host_news() == news && gate_turn_is_taken()) {
        const uint64_t slice = min_size(nanoseconds, MILLISECOND);
        host_wait(self, news, slice);
        nanoseconds -= slice;
    }
}

static void keep_in_step(struct thread *self, size_t bytes)
{
    const uint32_t news = host_news();
    const size_t now = weight();
    wait_for_cycle(self, news, throttle_brake(self, bytes));
    const struct pace plan = {.goal = pace.goal, .work = pace.work};
    if (throttle_assist(self, bytes, pacer_debt(&plan, pace.start, now, cycle_progress())))
        return;
    const size_t ceiling = pace.ceiling;
    if (now > ceiling && gate_turn_is_taken())
        wait_for_cycle(self, news, ration_take(bytes, ceiling - min_size(ceiling, plan.goal)));
}

static bool is_due(size_t bytes)
{
    return weight() + bytes >= pace.trigger && !gc_settings.collects_only_on_request;
}

/* If cycles are given up before any thread allocates again, one must stay for the pause. */
static void start_cycle(struct thread *self)
{
    if (pace.has_lacked_host && weight() > pace.ceiling)
        pace_collect(self, gc_settings.should_stop);
    else if (!says_stop(self, gc_settings.should_stop))
        collector_start(self, REALM_GUEST);
}

void pace_allocation(struct thread *self, size_t bytes)
{
    if (!can_wait(self))
        return;
    stacks_note_depth(self);
    host_volunteer(self);
    if (throttle_sweep(self, bytes))
        return;
    if (gate_turn_is_taken())
        keep_in_step(self, bytes);
    else if (is_due(bytes))
        start_cycle(self);
}

static bool has_reached(uint32_t count, uint32_t wanted)
{
    return (int32_t)(count - wanted) >= 0;
}

bool pace_admits_cycle(void)
{
    return !GC_dont_gc &&
           (!gc_settings.collects_only_on_request || !has_reached(pace.completed, pace.requested));
}

bool pace_collect(struct thread *self, GC_stop_func should_stop)
{
    const uint32_t wanted = runner_count_begun(REALM_GUEST) + 1, failures = pace.failures;
    stacks_note_depth(self);
    for (uint32_t news = host_news(); !has_reached(pace.completed, wanted); news = host_news()) {
        if (!can_wait(self) || pace.failures - failures >= ATTEMPTS || says_stop(self, should_stop))
            return false;
        pace.requested = wanted;
        runner_note_waiter(); /* for a cycle of malloc's that is in the way */
        if (!collector_start(self, REALM_GUEST))
            return false;
        /* Nobody says when the marker has let go of its turn, or has ended a cycle for malloc. */
        const bool is_collecting =
            runner_count_begun(REALM_GUEST) != runner_count_ended(REALM_GUEST);
        if (!has_reached(pace.completed, wanted))
            host_wait(self, news, is_collecting ? MILLISECOND : MILLISECOND / 10);
    }
    return true;
}

bool pace_step(struct thread *self, bool begins)
{
    if (!can_wait(self))
        return false;
    const uint32_t news = host_news();
    stacks_note_depth(self);
    if (!gate_turn_is_taken() && (begins || is_due(0)))
        collector_start(self, REALM_GUEST);
    else if (gate_turn_is_taken() && !throttle_help(self, STEP_BYTES))
        host_wait(self, news, MILLISECOND / 10);
    return gate_turn_is_taken() && !options.stress; /* or a loop of steps would never end */
}

void pace_reset(void)
{
    pace.completed = 0;
    pace.requested = 0;
}
