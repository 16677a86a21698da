/* reclaim=on: every white block is reclaimed. */
#include "policy/policy.h"
#include "spans/sweep.h"

const struct policy policy_reclaim = {.reclaims = true, .condemn = sweep_begin_white};
