/* The parts of reclaim=proven that serve any policy that judges sites. */
#ifndef GLEANER_POLICY_PROVEN_H
#define GLEANER_POLICY_PROVEN_H

#include "policy/policy.h"

/* For a policy's `init`. Returns false if collection has been turned off for lack of memory. */
bool proven_init(void);

/* A policy's `spare`. `review` stands in for verdicts_review, and may only prove sites. */
struct sparing proven_spare(struct tracer *tracer, bool (*review)(void));

extern const struct policy proven_on_request;

#endif
