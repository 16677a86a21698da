/* reclaim=cautious: a white block is a suspect, and is reclaimed once the next cycle has confirmed
 * that it is lost (leaks/suspects.h). */
#include "leaks/suspects.h"
#include "policy/policy.h"
#include "spans/sweep.h"

static size_t conclude(struct tracer *tracer)
{
    const size_t spared = suspects_test(tracer);
    sweep_begin(SWEEP_WHITE_SUSPECTS);
    sweep_finish();
    return spared;
}

const struct policy policy_cautious = {
    .init = suspects_init, .reclaims = true, .condemn = suspects_accuse, .conclude = conclude};
