/* Which policy the options ask for. */
#include "options/current.h"
#include "policy/policy.h"

const struct policy *policy = &policy_off;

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
