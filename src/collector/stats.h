/* What the collector has done: totals for the statistics file, and a log line for each cycle. */
#ifndef GLEANER_COLLECTOR_STATS_H
#define GLEANER_COLLECTOR_STATS_H

#include "barrier/barrier.h"
#include "base/text.h"
#include "gleaner.h"

struct cycle_record {
    enum barrier_kind barrier;
    const char *given_up; /* why it reclaimed nothing, or NULL */
    uint64_t nanoseconds, longest_pause;
    size_t pauses, precleanings, faults;
    size_t heap_before, heap_after, reclaimed_bytes, root_bytes;
    size_t marked_concurrent, marked_paused;
};

/* For the marker. */
void stats_add_pause(struct cycle_record *record, uint64_t nanoseconds);
void stats_add_cycle(const struct cycle_record *record);
void stats_describe_cycle(const struct cycle_record *record, struct text *line);

/* For any thread: a cycle was due, and could not start. */
void stats_add_postponement(const char *reason);

enum { STATS_JSON_BYTES = 16 * KIB };

/* For any thread. While a cycle ends, some figures may include it and others not yet. */
void stats_read(struct gleaner_stats *stats);
void stats_describe_as_json(struct text *json);

/* In the child of a fork, which counts for itself. */
void stats_reset(void);

#endif
