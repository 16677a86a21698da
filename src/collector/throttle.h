/* Applies the pacer's plan to the threads that allocate: they sweep, mark or wait in proportion.
 * Those that take a thread are for one that is not busy, before it allocates about `bytes`. */
#ifndef GLEANER_COLLECTOR_THROTTLE_H
#define GLEANER_COLLECTOR_THROTTLE_H

#include "collector/pacer.h"
#include "threads/thread.h"

struct throttle_settings {
    size_t growth, limit; /* as the options */
    bool is_eager;        /* as for the pacer */
    bool stress;          /* a cycle is always due, */
    bool reclaims;        /* unless this is false: then none ever is */
};

/* For start-up, or for the marker between cycles. */
void throttle_configure(const struct throttle_settings *settings);

/* In the child of a fork. */
void throttle_note_fork(void);

/* For any thread. */
struct limit_in_force {
    size_t bytes; /* or 0 */
    bool is_too_near;
};
struct limit_in_force throttle_limit(void);
size_t throttle_last_survived(void);

/* For the marker. With no outcome, the plan stands. */
void throttle_begin_cycle(void);
void throttle_note_roots(size_t bytes);
void throttle_end_cycle(const struct cycle_outcome *outcome, bool was_given_up);

/* Now and then finds out how much of the large blocks has been touched, if the plan depends on it.
 */
void throttle_weigh(struct thread *self);

bool throttle_cycle_is_due(size_t bytes);
bool throttle_heap_has_grown(void);

/* Whether cycles may come before the heap's growth asks for them; and whether one would be cheap
 * now.
 */
bool throttle_paces_by_cost(void);
bool throttle_has_rested_for(size_t in_use); /* for the marker */

/* Marks about that much. Returns false if there was less to mark. */
bool throttle_help(struct thread *self, size_t due);

/* The two parts of keeping in step that any realm's plan needs. The first marks if marking lags
 * behind that plan, and returns whether it did. The second marks, or else returns how long to wait,
 * while the cycle brakes. */
bool throttle_assist(struct thread *self, size_t bytes, size_t debt);
uint64_t throttle_brake(struct thread *self, size_t bytes);

/* Whether the heap has reached the point where the cycle should have ended. */
bool throttle_memory_is_short(void);

/* Whether the heap has gone so far past the plan that the cycle must end, whatever the pause. */
bool throttle_is_overrun(void);

/* Sweeps before the heap would grow. Returns whether there was anything to sweep. */
bool throttle_sweep(struct thread *self, size_t bytes);

/* While a cycle runs. */
void throttle_keep_in_step(struct thread *self, size_t bytes);

#endif
