/* One collection, phase by phase. cycle.c tells the story; cycle_run is the usual order.
 *
 * All but cycle_assist are for the marker: one thread at a time, which is either not the program's
 * or is in a safe region. A phase that returns false has given the cycle up; cycle_end follows
 * either way. */
#ifndef GLEANER_CYCLE_CYCLE_H
#define GLEANER_CYCLE_CYCLE_H

#include "cycle/pacer.h"
#include "cycle/stats.h"

struct cycle_settings {
    uint64_t pause_budget; /* nanoseconds */
    bool verify;
};

/* Returns false when there is no memory for the tracers. */
bool cycle_init(const struct cycle_settings *settings);

bool cycle_begin(enum barrier_kind barrier);
bool cycle_shade_roots(void);

/* Blackens about `budget` bytes. Returns whether grey blocks may be left. */
bool cycle_mark(size_t budget);

/* Protects the dirty pages and scans them again. Returns how many there were. */
size_t cycle_preclean(void);

enum finish {
    FINISH_DONE,
    FINISH_OVER_BUDGET,
    FINISH_GIVEN_UP,
    FINISH_UNCONFIRMED, /* only between the two pauses of one call */
};
enum finish cycle_finish(bool whatever_it_takes);

struct cycle_result {
    struct cycle_record record;
    struct cycle_outcome outcome;
};
struct cycle_result cycle_end(void);

/* While it must hurry, it cares more for ending soon than for a short pause. */
struct cycle_result cycle_run(enum barrier_kind barrier, bool (*must_hurry)(void));

/* For a busy thread of the program, at any time. Returns false if there was nothing to mark. */
bool cycle_assist(size_t budget);

/* The bytes blackened so far, or SIZE_MAX unless the cycle is marking. For any thread. */
size_t cycle_progress(void);

/* In the child of a fork, where the marker is gone. */
void cycle_reset(void);

#endif
