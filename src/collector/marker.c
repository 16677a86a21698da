#include "collector/marker.h"

#include "barrier/facilities.h"
#include "collector/announce.h"
#include "collector/gate.h"
#include "collector/guest.h"
#include "collector/idleness.h"
#include "collector/runner.h"
#include "collector/throttle.h"
#include "options/current.h"
#include "os/clock.h"
#include "os/proc.h"
#include "threads/scribe.h"
#include "threads/worker.h"

#define LONGEST_IDLE (10 * SECOND)
#define IDLE_LOOK (100 * MILLISECOND)

enum state { ABSENT, WORKING, IDLE };

static struct {
    struct worker worker;
    const struct service *service;
    _Atomic uint32_t state; /* a futex */
    atomic_bool cycle_is_due[REALM_COUNT];
    atomic_bool shares_descriptors, is_serving;
} marker;

void marker_init(const struct service *service)
{
    marker.service = service;
    marker.worker.prepare = service ? service->open : NULL;
}

/* Such cycles go on after a fork or a suspension, also in a process that allocates no more. */
static bool is_under_stress(enum realm realm)
{
    const bool reclaims = realm == REALM_GUEST
                              ? guest_present() && guest_present()->may_be_collected()
                              : policy->reclaims;
    return options.stress && reclaims && facilities_have(FACILITY_COLLECTION);
}

static bool cycles_run_back_to_back(void)
{
    return is_under_stress(REALM_MALLOC) || is_under_stress(REALM_GUEST);
}

bool marker_is_always_wanted(void)
{
    return marker.service || cycles_run_back_to_back();
}

static bool change_state(uint32_t from, enum state to)
{
    if (!atomic_compare_exchange_strong(&marker.state, &from, to))
        return false;
    os_wake_all(&marker.state);
    return true;
}

static bool has_caller(void)
{
    return marker.service && marker.service->has_caller();
}

bool marker_is_in_demand(void)
{
    return marker.is_serving || has_caller();
}

static void run_cycle(enum realm realm)
{
    const uint64_t pause = runner_run(facilities_barrier(), runner_policy_for(realm)).longest_pause;
    if (options.stress) /* the program gets as long to run as it was stopped */
        gate_rest(pause);
}

/* The guests' cycles may leave the gate open too seldom for malloc to get its own started. */
static void collect_guests(void)
{
    run_cycle(REALM_GUEST);
    if (throttle_cycle_is_due(0) && facilities_have(FACILITY_COLLECTION) && !gate_is_suspended())
        marker.cycle_is_due[REALM_MALLOC] = true;
}

static bool take_due_cycle(enum realm realm)
{
    return atomic_exchange(&marker.cycle_is_due[realm], false) || is_under_stress(realm);
}

static void work(void)
{
    ASSERT(gate_turn_is_taken() && marker.state == WORKING);
    do {
        if (has_caller()) {
            marker.is_serving = true;
            marker.service->serve();
            marker.is_serving = false;
            /* New options may call for one, though nothing allocates. */
            if (throttle_cycle_is_due(0) && facilities_have(FACILITY_COLLECTION))
                marker.cycle_is_due[REALM_MALLOC] = true;
        }
        if (SERVES_LIBGC && take_due_cycle(REALM_GUEST))
            collect_guests();
        if (take_due_cycle(REALM_MALLOC))
            run_cycle(REALM_MALLOC);
    } while (cycles_run_back_to_back() && !gate_is_suspended() && threads_find_living());
}

static void wake_by_itself(bool cycle_is_due)
{
    gate_lock(NULL);
    if (gate_is_open() && change_state(IDLE, WORKING)) {
        gate_take_turn();
        marker.cycle_is_due[REALM_MALLOC] = cycle_is_due;
    }
    gate_unlock(NULL);
}

static bool stays(void)
{
    return marker.service || idleness_is_expected() ||
           (marker.shares_descriptors && task_has_own_descriptors());
}

/* Returns false when the marker is to end. */
static bool await_work(void)
{
    idleness_begin();
    marker.state = IDLE;
    gate_end_turn();
    const uint64_t end = os_now() + LONGEST_IDLE;
    while (marker.state == IDLE) {
        if (gate_is_suspended() || (os_now() >= end && !stays()) || !threads_find_living())
            change_state(IDLE, ABSENT);
        else if (has_caller())
            wake_by_itself(false);
        else if (idleness_look())
            wake_by_itself(true);
        else
            os_wait(&marker.state, IDLE, IDLE_LOOK);
    }
    return marker.state == WORKING;
}

static void marker_main(void)
{
    if (!task_has_own_descriptors())
        facilities_lose(FACILITY_UFFD, "the program could close the descriptor of userfaultfd");
    do
        work();
    while (await_work());
    scribe_dismiss();
    if (!threads_find_living())
        task_end_process(proc_status_of_main_thread());
}

bool marker_exists(void)
{
    return marker.state != ABSENT;
}

bool marker_is_leaving(void)
{
    return marker.state == ABSENT && worker_is_running(&marker.worker);
}

/* If there is room for only one more task, the marker has it. */
static bool start(void)
{
    if (marker.shares_descriptors)
        return worker_start(&marker.worker, marker_main, WORKER_SHARES_DESCRIPTORS);
    if ((marker.service || announce_needs_scribe()) && scribe_start()) {
        if (worker_start(&marker.worker, marker_main, WORKER_WITHOUT_DESCRIPTORS))
            return true;
        scribe_dismiss();
    }
    return worker_start(&marker.worker, marker_main, WORKER_WITHOUT_DESCRIPTORS);
}

static void forget_due_cycles(void)
{
    for (size_t realm = 0; realm < REALM_COUNT; realm++)
        marker.cycle_is_due[realm] = false;
}

bool marker_set_to_work(bool cycle_is_due, enum realm realm)
{
    ASSERT(gate_turn_is_taken() && marker.state != WORKING);
    ASSERT((size_t)realm < REALM_COUNT);
    forget_due_cycles();
    marker.cycle_is_due[realm] = cycle_is_due;
    if (change_state(IDLE, WORKING))
        return true;
    worker_wait(&marker.worker);
    marker.state = WORKING;
    const bool has_started = options.markers && start();
    if (!has_started)
        marker.state = ABSENT;
    return has_started;
}

void marker_share_descriptors(void)
{
    marker.shares_descriptors = true;
}

void marker_dismiss(void)
{
    ASSERT(gate_is_suspended());
    change_state(IDLE, ABSENT);
}

void marker_wait_until_gone(void)
{
    ASSERT(gate_is_suspended());
    worker_wait_until_gone(&marker.worker);
}

void marker_forget(void)
{
    worker_forget(&marker.worker);
    scribe_forget();
    marker.state = ABSENT;
    forget_due_cycles();
    marker.shares_descriptors = marker.is_serving = false;
}
