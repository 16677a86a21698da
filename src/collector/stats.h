/* What the collector has done: the figures of each cycle, and their totals. */
#ifndef GLEANER_COLLECTOR_STATS_H
#define GLEANER_COLLECTOR_STATS_H

#include "barrier/barrier.h"
#include "gleaner.h"
#include "heap/realms.h"

struct cycle_record {
    enum realm realm;
    enum barrier_kind barrier;
    const char *given_up; /* why it reclaimed nothing, or NULL */
    uint64_t nanoseconds, longest_pause;
    size_t pauses, precleanings, faults;
    size_t heap_before, heap_after, reclaimed_bytes, root_bytes;
    size_t marked_concurrent, marked_paused;
};

/* For the marker. `kept` is what the cycle left of the heap that it marked. */
void stats_add_pause(struct cycle_record *record, uint64_t nanoseconds);
void stats_add_cycle(const struct cycle_record *record, size_t kept);

/* For any thread: a cycle was due, and could not start. */
void stats_add_postponement(const char *reason);

/* For any thread. While a cycle ends, some figures may include it and others not yet. */
void stats_read(struct gleaner_stats *stats);
uint64_t stats_count_cycles(void); /* with those that were given up */
size_t stats_estimate_live_bytes(void);

/* In rising order, the buckets that have pauses. Each has those of up to `longest` microseconds. */
void stats_visit_pauses(void (*visit)(uint64_t longest, uint64_t count, void *data), void *data);

/* Why the last cycle was given up, and why one was last put off; or "". */
struct stats_reasons {
    const char *given_up, *postponed;
};
struct stats_reasons stats_reasons(void);

/* In the child of a fork, which counts for itself. */
void stats_reset(void);

#endif
