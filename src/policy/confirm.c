/* For the cycles of a leak check in a running program: white blocks become suspects, and those that
 * fail the tests of leaks/suspects.h are marked. No process has this policy for its own. */
#include "leaks/suspects.h"
#include "policy/policy.h"

const struct policy policy_confirm = {
    .omits_dead_stacks = true, .condemn = suspects_accuse, .conclude = suspects_test};
