/* Which policy the options ask for. */
#include "leaks/suspects.h"
#include "options/current.h"
#include "policy/evidence.h"
#include "policy/policy.h"
#include "policy/verdicts.h"
#include "spans/sweep.h"

const struct policy *_Atomic policy = &policy_off;

#define RETURN_IF_ASKED_FOR(name, is_asked_for) \
    if (is_asked_for)                           \
        return &(name);

static const struct policy *asked_for(void)
{
    POLICY_TABLE(RETURN_IF_ASKED_FOR)
    return NULL;
}

void policy_choose(void)
{
    policy = asked_for();
    ASSERT(policy);
}

void policy_prepare(bool may_change)
{
    if (may_change && !policy->observer) {
        (*options.plan ? policy_planned : policy_proven).init();
        policy_cautious.init();
    } else if (policy->init) {
        policy->init();
    }
}

/* The child of a fork may have inherited a sweep. Verdicts stay, for a return to sparing. */
void policy_change(void)
{
    ASSERT(!policy->observer);
    sweep_finish();
    const struct policy *former = policy;
    policy_choose();
    if (!policy->reclaims || policy == former)
        return;
    suspects_acquit_all();
    scan_choose(policy->reading);
    if (!policy->spare) {
        evidence_void_tallies();
        verdict_totals.spared_bytes = 0;
    }
}
