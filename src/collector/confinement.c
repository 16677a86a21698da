#include "collector/confinement.h"

#include "barrier/facilities.h"
#include "options/current.h"
#include "os/proc.h"
#include "os/sandbox.h"
#include "os/scout.h"
#include "policy/policy.h"
#include "signals/actions.h"

static bool has_tried_calls, has_stepped_down;

void confinement_init(void)
{
    sandbox_init();
    if (!proc_rules_out_seccomp())
        sandbox_suspect_filter();
}

static bool is_met(enum need need)
{
    for (size_t i = 0; i < trial_count; i++)
        if (trials[i].need == need && !sandbox_allows(&trials[i].call))
            return false;
    return true;
}

void confinement_step_down(void)
{
    if (!is_met(NEED_SIGNALS))
        actions_stop_deferring();
    facilities_lose(
        (is_met(NEED_BARRIER) ? 0 : FACILITY_MPROTECT) |
            (is_met(NEED_CYCLES) && actions_can_be_deferred() ? 0 : FACILITY_COLLECTION),
        "a seccomp filter forbids a system call that it takes");
}

static bool has_outputs(void)
{
    return policy->reports_leaks || options.control || *options.log || *options.stats ||
           *options.profile;
}

/* markers=0 is how a user says that clone may be fatal. A leak check is no use without its sockets,
 * though, and a parent that made this process under the same filters has shown that clone is safe.
 */
static void try_calls(void)
{
    if (has_tried_calls)
        return;
    has_tried_calls = true;
    if (options.markers > 0 || (policy->reports_leaks && proc_parent_has_same_filters()))
        scout_try_calls(has_outputs());
    if (!is_met(NEED_SIGNALS))
        actions_stop_deferring();
}

void confinement_provide_for_options(void)
{
    if (sandbox_suspects_filter() && has_outputs())
        try_calls();
}

void confinement_prepare_cycle(void)
{
    ASSERT(thread_is_shielded());
    if ((facilities_have(FACILITY_MPROTECT) || sandbox_has_met_unseen_filter()) &&
        sandbox_finds_unseen_filter())
        sandbox_suspect_filter();
    if (!sandbox_suspects_filter() || has_stepped_down)
        return;
    has_stepped_down = true;
    try_calls();
    confinement_step_down();
}

bool confinement_is_known(void)
{
    return sandbox_suspects_filter() || sandbox_knows_filters() ||
           proc_rules_out_seccomp_everywhere();
}
