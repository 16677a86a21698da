#include "collector/collector.h"

#include "barrier/facilities.h"
#include "barrier/tripwire.h"
#include "collector/announce.h"
#include "collector/confinement.h"
#include "collector/cost.h"
#include "collector/cycle.h"
#include "collector/errand.h"
#include "collector/gate.h"
#include "collector/guest.h"
#include "collector/runner.h"
#include "collector/throttle.h"
#include "options/current.h"
#include "os/clock.h"
#include "os/sandbox.h"
#include "threads/aside.h"
#include "threads/region.h"
#include "threads/sharers.h"
#include "threads/trap.h"
#include "threads/witness.h"

void collector_follow_options(void)
{
    cycle_set_pause_budget(options.pause * MICROSECOND);
    throttle_configure(&(struct throttle_settings){
        .growth = options.growth,
        .limit = options.limit,
        .is_eager = policy->reclaims && !policy->spare && options.markers &&
                    !sandbox_suspects_filter() && facilities_barrier() != BARRIER_NONE,
        .stress = options.stress,
        .reclaims = policy->reclaims});
    if (guest_present())
        guest_present()->follow_options();
}

void collector_init(const struct service *service)
{
    static const enum barrier_kind wanted[] = {[OPTION_BARRIER_AUTO] = BARRIER_MPROTECT,
                                               [OPTION_BARRIER_MPROTECT] = BARRIER_MPROTECT,
                                               [OPTION_BARRIER_UFFD] = BARRIER_UFFD,
                                               [OPTION_BARRIER_NONE] = BARRIER_NONE};
    facilities_init(wanted[options.barrier],
                    SERVES_LIBGC || policy->reclaims || policy->reports_leaks || service);
    const struct cycle_settings settings = {.markers = (unsigned)options.markers,
                                            .may_change_barrier =
                                                options.barrier == OPTION_BARRIER_AUTO,
                                            .verify = options.verify};
    if (!cycle_init(&settings))
        facilities_lose(FACILITY_COLLECTION, "there was no memory for the marker");
    collector_follow_options();
    marker_init(service);
}

/* At the gate. Returns false if a cycle must be put off. */
static bool prepare(void)
{
    confinement_prepare_cycle();
    if (!sharers_have_left()) {
        stats_add_postponement("a task that the program made with clone shares its memory");
        return false;
    }
    witness_look_again();
    return !witness_saw_fork();
}

bool collector_prepare(struct thread *self)
{
    gate_lock(self);
    const bool is_ready = prepare();
    gate_unlock(self);
    return is_ready;
}

static bool can_start(void)
{
    return gate_is_open() && !marker_is_leaving() && facilities_have(FACILITY_COLLECTION);
}

enum turn { TURN_TAKEN, TURN_NOT_FREE, TURN_PUT_OFF };

/* At the gate. To prepare may show that collection is not possible after all. */
static enum turn take_turn_for_cycle(void)
{
    if (!can_start())
        return TURN_NOT_FREE;
    if (!prepare())
        return TURN_PUT_OFF;
    if (!can_start())
        return TURN_NOT_FREE;
    gate_take_turn();
    return TURN_TAKEN;
}

/* At the gate, with the turn, which it gives up on failure. */
static bool hand_turn_to_marker(bool cycle_is_due, enum realm realm)
{
    const bool is_working = marker_set_to_work(cycle_is_due, realm);
    if (!is_working)
        gate_end_turn();
    return is_working;
}

/* A cycle that is wanted, and how many had begun for its realm by then. */
struct wish {
    enum realm realm;
    uint32_t begun;
};

static struct wish wish_for(enum realm realm)
{
    return (struct wish){realm, runner_count_begun(realm)};
}

static bool is_unmet(const struct wish *wish)
{
    return runner_count_begun(wish->realm) == wish->begun;
}

/* On the program's stack it would leave the addresses of blocks for the next cycle to find. */
static void run_in_one_pause(void *data)
{
    const struct wish *wish = data;
    runner_run(BARRIER_NONE, runner_policy_for(wish->realm));
}

/* The thread takes the turn anew in here, where no handler of the program's can jump out and leave
 * it taken. */
static long collect_without_marker(const struct system_call *call, void *wish)
{
    (void)call;
    gate_lock(NULL);
    const bool has_turn = is_unmet(wish) && take_turn_for_cycle() == TURN_TAKEN;
    gate_unlock(NULL);
    if (has_turn) {
        gate_clear_queue(); /* so that a suspension can hurry the cycle */
        facilities_note_marker(policy->runs_in_rounds); /* which never want one */
        aside_run(current_thread, run_in_one_pause, wish);
        gate_end_turn();
    }
    return 0;
}

/* Does nothing if another thread got in first. Returns false if the cycle has been put off. */
static bool start_cycle(struct thread *self, enum realm realm)
{
    bool lacks_marker = false;
    gate_lock(self);
    const enum turn turn = take_turn_for_cycle();
    struct wish wish = wish_for(realm);
    if (turn == TURN_TAKEN) {
        facilities_note_marker(true);
        lacks_marker = !hand_turn_to_marker(true, realm);
    }
    gate_unlock(self);
    if (lacks_marker)
        region_run_undisturbed(self, collect_without_marker, &wish);
    return turn != TURN_PUT_OFF;
}

/* By a suspension, or by a marker on its way out. */
static bool is_obstructed(void)
{
    return !gate_turn_is_taken() && facilities_have(FACILITY_COLLECTION) && !can_start();
}

/* The caller allocates nothing while it waits, so the heap cannot run away from the plan. Returns
 * false if the cycle has been put off. */
static bool start_cycle_when_possible(struct thread *self, enum realm realm)
{
    const struct wish wish = wish_for(realm);
    while (is_unmet(&wish) && is_obstructed())
        if (!gate_queue_cycle(self))
            return false;
    bool goes_ahead = true;
    if (is_unmet(&wish) && can_start())
        goes_ahead = start_cycle(self, realm);
    gate_clear_queue();
    return goes_ahead;
}

/* At the gate. It needs no cycle to be possible, since it may only be going to serve. */
static void start_marker_early(void)
{
    if (!gate_is_open() || marker_exists() || !prepare())
        return;
    gate_take_turn();
    hand_turn_to_marker(gate_cycle_is_queued(), REALM_MALLOC);
}

void collector_start_serving(struct thread *self)
{
    if (!marker_is_always_wanted() || !self || self->busy)
        return;
    gate_lock(self);
    start_marker_early();
    gate_unlock(self);
}

void collector_share_descriptors(struct thread *self)
{
    gate_lock(self);
    start_marker_early();
    marker_share_descriptors();
    gate_unlock(self);
}

void collector_pace(struct thread *self, size_t bytes)
{
    ASSERT(self == current_thread);
    if (self->busy)
        return;
    throttle_weigh(self);
    if (throttle_sweep(self, bytes))
        return;
    if (gate_turn_is_taken())
        throttle_keep_in_step(self, bytes);
    else if (throttle_cycle_is_due(bytes))
        start_cycle_when_possible(self, REALM_MALLOC);
}

bool collector_start(struct thread *self, enum realm realm)
{
    return !self->busy && facilities_have(FACILITY_COLLECTION) &&
           start_cycle_when_possible(self, realm);
}

void collector_run_cycle_here(struct thread *self)
{
    struct wish wish = wish_for(REALM_MALLOC);
    if (!self->busy && can_start())
        region_run_undisturbed(self, collect_without_marker, &wish);
}

bool collector_step(struct thread *self, size_t bytes)
{
    if (self->busy)
        return false;
    if (gate_turn_is_taken())
        throttle_help(self, bytes);
    else if (throttle_heap_has_grown() && can_start())
        start_cycle(self, REALM_MALLOC);
    return gate_turn_is_taken() && !options.stress; /* or a loop of steps would never end */
}

/* Returns false if that cycle cannot be had. */
static bool await_cycle(struct thread *self, uint32_t wanted)
{
    for (uint32_t ended = runner_count_ended(REALM_MALLOC); (int32_t)(ended - wanted) < 0;
         ended = runner_count_ended(REALM_MALLOC)) {
        if (!policy->reclaims || !collector_start(self, REALM_MALLOC))
            return false;
        runner_await_end(self, ended);
    }
    return true;
}

void collector_collect(struct thread *self)
{
    await_cycle(self, runner_count_begun(REALM_MALLOC) + 1);
}

void collector_collect_all(struct thread *self)
{
    const uint32_t wanted = runner_request_next();
    if (!await_cycle(self, wanted))
        runner_withdraw(wanted);
}

static long wait_for_end_of_turn(const struct system_call *call, void *self)
{
    (void)call;
    marker_wait_until_gone();
    while (gate_turn_is_taken()) /* another thread is collecting without a marker */
        runner_await_end(self, runner_count_ended(REALM_MALLOC));
    return 0;
}

/* It outlasts the cycle that set it, and so does the trap. */
static void lift_tripwire(struct thread *self)
{
    thread_begin_busy(self);
    tripwire_lift();
    trap_want(false);
    thread_end_busy(self);
}

void collector_suspend(struct thread *self)
{
    ASSERT(self == current_thread);
    const bool may_have_to_wait = gate_suspend(self);
    marker_dismiss();
    if (may_have_to_wait && !self->busy)
        region_run_undisturbed(self, wait_for_end_of_turn, self);
    if (UNLIKELY(tripwire_is_in_use()))
        lift_tripwire(self);
}

void collector_resume(void)
{
    gate_resume(current_thread);
    collector_start_serving(current_thread);
}

void collector_at_fork(enum fork_stage stage)
{
    gate_at_fork(stage);
    if (stage != FORK_CHILD)
        return;
    marker_forget();
    errand_reset();
    runner_reset();
    cycle_reset();
    stats_reset();
    cost_reset();
    throttle_note_fork();
    announce_reset();
}
