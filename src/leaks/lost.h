/* The graph of the lost blocks: the suspects that a cycle has left white. For the marker, before
 * the next cycle. The program may be running, since it cannot reach them. */
#ifndef GLEANER_LEAKS_LOST_H
#define GLEANER_LEAKS_LOST_H

#include "leaks/graph.h"
#include "mark/tracer.h"

struct lost {
    struct graph graph;
    const uintptr_t *blocks; /* by node */
};

void lost_init(void);

/* Leaves out the kept blocks and all that they reach, and solves the graph. Returns false when
 * there is no memory for it, or it has 2^32 nodes or edges. */
bool lost_gather(struct tracer *tracer, struct lost *lost);

/* Gives the graph's memory back. */
void lost_release(void);

#endif
