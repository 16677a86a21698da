/* Why blocks are lost, by Bacon and Rajan's cycle collection over counts that come from a scan.
 *
 * A node that nothing refers to is a direct leak. Trial deletion finds the cycles: take away the
 * references that the members of a candidate have to each other, and if none are left, nothing else
 * holds it. Trying candidates one node at a time is quadratic, so here they are the strongly
 * connected components. Everything else is charged to a leak that reaches it.
 *
 * Pure, without recursion, and linear in nodes and edges. */
#ifndef GLEANER_LEAKS_GRAPH_H
#define GLEANER_LEAKS_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t node;
#define NO_NODE UINT32_MAX

struct graph {
    size_t count;
    const uint32_t *first_edge; /* count + 1: node n has the edges from [n] up to [n + 1] */
    const node *targets;

    /* Arrays of `count`, which graph_solve fills in. */
    node *leader; /* the one member that stands for the node's component */
    node *cause;  /* the leader of the leak that it is charged to */
    uint32_t *scratch[3];
};

void graph_solve(const struct graph *graph);

/* Whether the node belongs to a leak itself, rather than being held by one. */
static inline bool graph_is_cause(const struct graph *graph, node member)
{
    return graph->cause[member] == graph->leader[member];
}

/* Finds a shortest ring through `start`, and stores up to `most` of its nodes from there on.
 * Returns its length, or 0 if there is none. Once for each component. */
size_t graph_find_ring(const struct graph *graph, node start, node *ring, size_t most);

#endif
