/* The parts of reclaim=proven that serve any policy that judges sites. */
#ifndef GLEANER_POLICY_PROVEN_H
#define GLEANER_POLICY_PROVEN_H

#include "policy/policy.h"

/* A policy's `spare`. `review` stands in for verdicts_review, and says which sites are proven. */
struct sparing proven_spare(struct tracer *tracer, bool (*review)(void));

extern const struct policy proven_on_request;

#endif
