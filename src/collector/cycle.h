/* One collection, phase by phase. cycle.c tells the story; cycle_run is the usual order.
 *
 * Unless it says otherwise, each is for the marker: one thread at a time, which is either not the
 * program's or is in a safe region. A phase that returns false has given the cycle up; cycle_end
 * follows either way. */
#ifndef GLEANER_COLLECTOR_CYCLE_H
#define GLEANER_COLLECTOR_CYCLE_H

#include "collector/pacer.h"
#include "collector/stats.h"
#include "policy/policy.h"

struct cycle_settings {
    uint64_t pause_budget; /* nanoseconds */
    unsigned markers;
    bool may_change_barrier;
    bool verify;
};

/* Returns false when there is no memory for the tracers or the verifier. */
bool cycle_init(const struct cycle_settings *settings);

/* Between cycles. */
void cycle_set_pause_budget(uint64_t nanoseconds);

struct cycle_plan {
    enum barrier_kind barrier;
    const struct policy *policy;
    bool may_hurry;           /* when a suspension waits for it, or the heap has overrun the plan */
    bool (*is_awaited)(void); /* or NULL, if it always is */
    bool starts_with_pause;   /* and takes up the barrier only if that was not enough */
    bool gives_back;          /* all the memory that is free at its end */
};

bool cycle_begin(const struct cycle_plan *plan);
bool cycle_shade_roots(void);

/* Blackens about `budget` bytes. Returns whether grey blocks may be left. */
bool cycle_mark(size_t budget);

/* Protects the dirty pages, of large roots too, and scans them again. Returns how many there were.
 */
size_t cycle_preclean(void);

enum finish {
    FINISH_DONE,
    FINISH_OVER_BUDGET,
    FINISH_GIVEN_UP,
    FINISH_HELD,        /* the policy has yet to spare */
    FINISH_ALL_SPARED,  /* and so there is nothing to sweep */
    FINISH_UNCONFIRMED, /* only between the two pauses of one call */
};
enum finish cycle_finish(bool whatever_it_takes);

struct cycle_result {
    struct cycle_record record;
    struct cycle_outcome outcome;
};
struct cycle_result cycle_end(void);

struct cycle_result cycle_run(const struct cycle_plan *plan);

/* The marker's own, for marking more between cycles. */
struct tracer *cycle_tracer(void);

/* The bytes blackened so far, or SIZE_MAX unless the cycle is marking. For any thread. */
size_t cycle_progress(void);

/* How hard threads that allocate should hold back, so that precleaning can catch up with their
 * stores: from 0, for not at all. For any thread. */
unsigned cycle_brake(void);

/* In the child of a fork, where the marker is gone. */
void cycle_reset(void);

#endif
