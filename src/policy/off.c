/* reclaim=off: nothing is reclaimed. A cycle runs only if gleaner ctl asks for one. */
#include "leaks/suspects.h"
#include "policy/policy.h"

const struct policy policy_off = {.omits_dead_stacks = true, .condemn = suspects_accuse};
