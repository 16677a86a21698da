/* reclaim=on: every white block is reclaimed. */
#include "policy/policy.h"
#include "spans/sweep.h"

static void condemn(void)
{
    sweep_begin(SWEEP_WHITE);
}

const struct policy policy_reclaim = {.reclaims = true, .condemn = condemn};
