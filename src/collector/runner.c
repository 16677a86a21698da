#include "collector/runner.h"

#include "barrier/facilities.h"
#include "collector/announce.h"
#include "collector/cost.h"
#include "collector/cycle.h"
#include "collector/gate.h"
#include "collector/idleness.h"
#include "collector/marker.h"
#include "collector/throttle.h"
#include "options/current.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/task.h"
#include "threads/faults.h"
#include "threads/region.h"

static _Atomic uint32_t begun, ended; /* the second is a futex */
static _Atomic uint32_t requested;    /* the last cycle that the program has asked for */

static atomic_bool has_waiter;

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
        return cycle_run(&plan);
    }
    const os_sigset admitted = faults_admit();
    const struct cycle_result result = cycle_run(&plan);
    faults_shut_out(admitted);
    return result;
}

struct cycle_record runner_run(enum barrier_kind barrier, const struct policy *its_policy)
{
    ASSERT(begun == ended && !gate_is_open());
    ASSERT(lock_none_is_held());
    if (task_has_own_descriptors())
        os_begin_using_pagemap();
    has_waiter = false;
    throttle_begin_cycle();
    cost_begin_cycle();
    const bool counts = its_policy == policy; /* one for another purpose is not what was awaited */
    if (counts && ++begun <= requested && policy->on_request)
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
    result.outcome.cost = result.record.barrier != BARRIER_NONE ? cost.nanoseconds : 0;
    throttle_end_cycle(its_policy->reclaims ? &result.outcome : NULL, result.record.given_up);
    announce_cycle(&result.record);
    ended += counts;
    os_wake_all(&ended);
    return result.record;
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
        next = begun + 1;
        requested = next;
    } while (begun + 1 != next);
    return next;
}

void runner_withdraw(uint32_t number)
{
    atomic_compare_exchange_strong(&requested, &number, 0);
}

uint32_t runner_count_begun(void)
{
    return begun;
}

uint32_t runner_count_ended(void)
{
    return ended;
}

void runner_await_end(struct thread *self, uint32_t seen)
{
    has_waiter = true;
    region_wait(self, &ended, seen, MILLISECOND);
}

void runner_reset(void)
{
    requested = 0;
    ended = 0;
    begun = 0;
}
