/* A white guest is reclaimed without any proof, since that is what it was made for. But first, in
 * the last pause and in this order:
 *
 * 1. Short links to white guests are cleared.
 * 2. What the white guests with finalizers point to is marked, as far as their orders say.
 * 3. Those that are still white become ready, and are marked with all that they point to.
 * 4. Long links to white guests are cleared, and links that lie in white guests are forgotten. */
#include "gc/finalizing.h"

#include "collector/cycle.h"
#include "gc/finalizers.h"
#include "gc/host.h"
#include "gc/links.h"
#include "gc/pace.h"
#include "gc/procedures.h"
#include "os/clock.h"
#include "spans/sweep.h"

static struct {
    _Atomic size_t allocated, freed, reclaimed, reclaimed_before;
    _Atomic uint64_t nanoseconds;
    uint64_t began_at;
} history;

static void condemn(void)
{
    links_clear(LINK_SHORT);
    finalizers_judge(cycle_tracer());
    links_clear(LINK_LONG);
    links_forget_dying();
    host_note_collection();
    sweep_begin_white();
}

static const struct policy policy_finalizing = {
    .realm = REALM_GUEST, .reclaims = true, .omits_dead_stacks = true, .condemn = condemn};

static bool begin_cycle(void)
{
    history.began_at = os_now();
    host_begin_cycle();
    return pace_begin_cycle();
}

static void end_cycle(const struct cycle_outcome *outcome)
{
    if (outcome) {
        const struct turnover turnover = blocks_turnover();
        history.allocated = turnover.allocated;
        history.freed = turnover.freed;
        history.reclaimed_before += atomic_exchange(&history.reclaimed, outcome->reclaimed);
    }
    history.nanoseconds += os_now() - history.began_at;
    pace_end_cycle(outcome);
    host_end_cycle();
}

static void begin_marking(struct tracer *tracer)
{
    links_unsettle();
    finalizers_unsettle();
    blocks_shade_uncollectable(tracer);
}

static void prepare_pause(struct tracer *tracer)
{
    finalizers_settle(tracer);
    links_settle();
}

static void note_step(enum pause_step step)
{
    if (step == PAUSE_RESUMING)
        procedures_end_pause();
    host_note_step(step);
}

static void shade_roots(struct tracer *tracer)
{
    finalizers_shade_data(tracer);
    procedures_run_all(tracer);
}

const struct guest guest_of_libgc = {
    .policy = &policy_finalizing,
    .may_be_collected = pace_admits_cycle,
    .memory_is_short = pace_memory_is_short,
    .follow_options = pace_plan_again,
    .begin_cycle = begin_cycle,
    .end_cycle = end_cycle,
    .begin_marking = begin_marking,
    .prepare_pause = prepare_pause,
    .enter_pause = host_engage,
    .note_step = note_step,
    .leave_pause = host_dismiss,
    .shade_roots = shade_roots,
    .shade_more = procedures_run_pending,
};

struct history finalizing_history(void)
{
    return (struct history){{history.allocated, history.freed},
                            history.reclaimed,
                            history.reclaimed_before,
                            history.nanoseconds};
}
