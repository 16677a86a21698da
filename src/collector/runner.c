#include "collector/runner.h"

#include "barrier/facilities.h"
#include "collector/announce.h"
#include "collector/cost.h"
#include "collector/cycle.h"
#include "collector/gate.h"
#include "collector/guest.h"
#include "collector/idleness.h"
#include "collector/marker.h"
#include "collector/ration.h"
#include "collector/throttle.h"
#include "options/current.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/task.h"
#include "threads/faults.h"
#include "threads/region.h"

static _Atomic uint32_t begun[REALM_COUNT], ended[REALM_COUNT]; /* the second are futexes */
static _Atomic uint32_t requested; /* the last cycle that the program has asked for */

static atomic_bool has_waiter;        /* since the last cycle for malloc began */
static atomic_bool malloc_has_waiter; /* since the last for the guests did */

static bool is_awaited(void)
{
    return has_waiter || options.stress || marker_is_in_demand();
}

/* Marking takes SIGSEGV and SIGBUS, and the trap SIGSYS. While the program keeps one of them
 * pending, all that is done inside the pause, where it cannot miss its signal. */
static struct cycle_result run_clear_of_signals(struct cycle_plan plan)
{
    if (faults_are_pending()) {
        plan.barrier = BARRIER_NONE;
        plan.starts_with_pause = false;
        return cycle_run(&plan);
    }
    const os_sigset admitted = faults_admit();
    const struct cycle_result result = cycle_run(&plan);
    faults_shut_out(admitted);
    return result;
}

const struct policy *runner_policy_for(enum realm realm)
{
    return SERVES_LIBGC && realm == REALM_GUEST ? guest_present()->policy : policy;
}

static struct cycle_record run_for_malloc(enum barrier_kind barrier,
                                          const struct policy *its_policy)
{
    has_waiter = false;
    throttle_begin_cycle();
    cost_begin_cycle();
    const bool counts = its_policy == policy; /* one for another purpose is not what was awaited */
    if (counts && ++begun[REALM_MALLOC] <= requested && policy->on_request)
        its_policy = policy->on_request;
    struct cycle_result result =
        run_clear_of_signals((struct cycle_plan){.barrier = barrier,
                                                 .policy = its_policy,
                                                 .may_hurry = true,
                                                 .is_awaited = counts ? is_awaited : NULL,
                                                 .gives_back = idleness_has_lasted()});
    os_end_using_pagemap();

    const size_t peak = result.outcome.survived + result.outcome.reclaimed;
    const size_t growth = peak - min_size(peak, throttle_last_survived());
    const struct cycle_cost cost = cost_end_cycle(result.record.faults, growth);
    result.outcome.affordable = cost.affordable;
    result.outcome.cost = result.outcome.had_barrier ? cost.nanoseconds : 0;
    result.outcome.root_bytes += heap.guests_in_use;
    throttle_end_cycle(its_policy->reclaims ? &result.outcome : NULL, result.record.given_up);
    ration_renew();
    gate_spread_news();
    announce_cycle(&result.record);
    ended[REALM_MALLOC] += counts;
    os_wake_all(&ended[REALM_MALLOC]);
    return result.record;
}

/* It counts as ended before the guest hears of that, since the guest wakes those who wait. */
static struct cycle_record run_for_guest(enum barrier_kind barrier, const struct guest *guest)
{
    const enum realm realm = guest->policy->realm;
    const uint64_t start = os_thread_cpu_time();
    begun[realm]++;
    malloc_has_waiter = false;
    const bool is_small = guest->begin_cycle();
    const struct cycle_result result = run_clear_of_signals(
        (struct cycle_plan){.barrier = barrier,
                            .policy = guest->policy,
                            .may_hurry = true,
                            .starts_with_pause = is_small && barrier != BARRIER_NONE});
    os_end_using_pagemap();
    cost_add_apart(os_thread_cpu_time() - start);
    announce_cycle(&result.record);
    ended[realm]++;
    guest->end_cycle(result.record.given_up ? NULL : &result.outcome);
    ration_renew();
    return result.record;
}

struct cycle_record runner_run(enum barrier_kind barrier, const struct policy *its_policy)
{
    ASSERT(begun[its_policy->realm] == ended[its_policy->realm] && !gate_is_open());
    ASSERT(lock_none_is_held());
    if (task_has_own_descriptors())
        os_begin_using_pagemap();
    return SERVES_LIBGC && its_policy->realm == REALM_GUEST
               ? run_for_guest(barrier, guest_present())
               : run_for_malloc(barrier, its_policy);
}

const char *runner_try(enum barrier_kind barrier, const struct policy *its_policy)
{
    if (!facilities_have(FACILITY_COLLECTION))
        return *facilities_reason() ? facilities_reason() : "collection is off";
    return runner_run(barrier, its_policy).given_up;
}

uint32_t runner_request_next(void)
{
    uint32_t next;
    do {
        next = begun[REALM_MALLOC] + 1;
        requested = next;
    } while (begun[REALM_MALLOC] + 1 != next);
    return next;
}

void runner_withdraw(uint32_t number)
{
    atomic_compare_exchange_strong(&requested, &number, 0);
}

uint32_t runner_count_begun(enum realm realm)
{
    return begun[realm];
}

uint32_t runner_count_ended(enum realm realm)
{
    return ended[realm];
}

void runner_note_waiter(void)
{
    has_waiter = true;
}

bool runner_malloc_is_awaited(void)
{
    return malloc_has_waiter;
}

void runner_await_end(struct thread *self, uint32_t seen)
{
    runner_note_waiter();
    malloc_has_waiter = true;
    region_wait(self, &ended[REALM_MALLOC], seen, MILLISECOND);
}

void runner_reset(void)
{
    requested = 0;
    ration_renew();
    for (size_t realm = 0; realm < REALM_COUNT; realm++) {
        ended[realm] = 0;
        begun[realm] = 0;
    }
}
