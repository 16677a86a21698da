/* When to start a cycle, and how hard to push it. Pure arithmetic on bytes of heap in use. */
#ifndef GLEANER_COLLECTOR_PACER_H
#define GLEANER_COLLECTOR_PACER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pacer_settings {
    size_t growth;         /* percent; or 0 to suit the heap's size */
    size_t limit;          /* 0 for none */
    size_t least_headroom; /* 0 for the usual */
    bool is_eager;         /* the first cycle comes early, since it can reclaim at once */
    bool limit_is_hard;    /* the process is killed past it, so no cost is too high */
};

/* What a cycle found; all zero before the first. */
struct cycle_outcome {
    size_t survived;
    size_t untouched; /* the part of that which takes no memory */
    size_t suspected; /* the part of it which the next cycle will probably reclaim */
    size_t marked;    /* the part of it which was reached */
    size_t reclaimed;
    size_t root_bytes;
    size_t growth_while_marking;
    size_t affordable; /* the headroom at which cycles would take half of the time */
    bool spares;       /* so that a new leak takes several cycles to stop */
    bool confirms;     /* so that each lost block is a suspect first */
    bool had_barrier;
    bool wants_cycle_soon, has_seen_enough; /* as in struct sparing */
    uint64_t cost;      /* in nanoseconds of CPU time; 0 if more cycles would mean long pauses */
    unsigned fruitless; /* the cycles in a row that have found next to nothing */
};

struct pace {
    size_t trigger;  /* the next cycle starts here, */
    size_t goal;     /* should have finished marking by here, */
    size_t ceiling;  /* and from here on makes allocating threads wait */
    size_t work;     /* the marking that it is expected to take */
    size_t early;    /* from here on a cycle is worth having, */
    uint64_t rest;   /* once so many nanoseconds have passed since the last */
    bool is_cramped; /* the limit leaves less headroom than is affordable */
};

struct pace pacer_plan(const struct pacer_settings *settings, const struct cycle_outcome *last);

/* The same in bytes that are resident. Both plans apply: this one keeps a leak from growing in
 * proportion to untouched blocks, and the other bounds a leak of such blocks. */
struct pace pacer_plan_resident(const struct pacer_settings *settings,
                                const struct cycle_outcome *last);

/* The rest that follows a cycle which was of use. */
uint64_t pacer_least_rest(const struct cycle_outcome *last);

/* About what one thread marks in that time. */
size_t pacer_bytes_marked_in(uint64_t nanoseconds);

/* How far marking lags behind allocation, in a cycle that started at `start`. */
size_t pacer_debt(const struct pace *pace, size_t start, size_t in_use, size_t marked);

#endif
