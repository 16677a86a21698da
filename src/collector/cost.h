/* What the collector costs in CPU time, beside what the program gets. */
#ifndef GLEANER_COLLECTOR_COST_H
#define GLEANER_COLLECTOR_COST_H

#include <stddef.h>
#include <stdint.h>

/* For whoever runs a cycle, around it. The second is told of its write faults and of how far the
 * heap has grown since the one before. */
struct cycle_cost {
    uint64_t nanoseconds;
    size_t affordable; /* the growth that would give the program as much time as a cycle takes */
};
void cost_begin_cycle(void);
struct cycle_cost cost_end_cycle(size_t faults, size_t growth);

/* For any other thread that has helped, with the CPU time that it has spent. */
void cost_add(uint64_t nanoseconds);

/* For whoever has the turn: time that no cycle for malloc is to be charged with. */
void cost_add_apart(uint64_t nanoseconds);

/* For any thread. The time of write faults is not in it. */
uint64_t cost_total(void);

/* In the child of a fork. */
void cost_reset(void);

#endif
