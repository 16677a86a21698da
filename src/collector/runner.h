/* Runs whole cycles, and counts them: what comes before and after cycle_run. */
#ifndef GLEANER_COLLECTOR_RUNNER_H
#define GLEANER_COLLECTOR_RUNNER_H

#include "collector/stats.h"
#include "policy/policy.h"

/* For whoever has the turn (collector/gate.h), or has suspended cycles in order to run its own. */
struct cycle_record runner_run(enum barrier_kind barrier, const struct policy *its_policy);

/* The policy of a realm's ordinary cycles. */
const struct policy *runner_policy_for(enum realm realm);

/* As runner_run, if collection is on. Returns NULL, or why the cycle did not run or was given up.
 */
const char *runner_try(enum barrier_kind barrier, const struct policy *its_policy);

/* For any thread: the cycles so far, under that policy. */
uint32_t runner_count_begun(enum realm realm);
uint32_t runner_count_ended(enum realm realm);

/* For any thread: the cycle for malloc that is running must not rest, since its end is awaited. */
void runner_note_waiter(void);

/* In a cycle for the guests: whether a thread waits for one for malloc, which must come after it.
 */
bool runner_malloc_is_awaited(void);

/* Waits in a region for at most a moment, unless the second count for malloc is no longer `seen`.
 */
void runner_await_end(struct thread *self, uint32_t seen);

/* In the child of a fork. */
void runner_reset(void);

/* For any thread. Says that the program itself has asked for the next cycle to begin, and returns
 * its number; or takes that back. */
uint32_t runner_request_next(void);
void runner_withdraw(uint32_t number);

#endif
