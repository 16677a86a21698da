#include "leaks/graph.h"

#include <string.h>

static void fill(const struct graph *graph, uint32_t *array, uint8_t byte)
{
    memset(array, byte, graph->count * sizeof *array);
}

/* Tarjan's search. A node is grey from its discovery until it has a leader. */
struct search {
    const struct graph *graph;
    uint32_t *lowest; /* the lowest place among the grey nodes that it is known to reach, from 1 */
    uint32_t *next_edge;
    node *parent;
    node *grey;
    uint32_t grey_count;
};

static void discover(struct search *search, node found, node parent)
{
    search->grey[search->grey_count++] = found;
    search->lowest[found] = search->grey_count;
    search->next_edge[found] = search->graph->first_edge[found];
    search->parent[found] = parent;
}

static void note_reach(struct search *search, node from, node to)
{
    if (search->graph->leader[to] == NO_NODE && search->lowest[to] < search->lowest[from])
        search->lowest[from] = search->lowest[to];
}

static void search_from(struct search *search, node current)
{
    const struct graph *graph = search->graph;
    discover(search, current, NO_NODE);
    while (current != NO_NODE) {
        if (search->next_edge[current] < graph->first_edge[current + 1]) {
            const node target = graph->targets[search->next_edge[current]++];
            if (search->lowest[target]) {
                note_reach(search, current, target);
            } else {
                discover(search, target, current);
                current = target;
            }
            continue;
        }
        if (search->grey[search->lowest[current] - 1] == current)
            while (search->grey_count >= search->lowest[current])
                graph->leader[search->grey[--search->grey_count]] = current;
        const node parent = search->parent[current];
        if (parent != NO_NODE)
            note_reach(search, parent, current);
        current = parent;
    }
}

static void find_candidates(const struct graph *graph)
{
    struct search search = {
        graph, graph->scratch[0], graph->scratch[1], graph->scratch[2], graph->cause, 0};
    fill(graph, search.lowest, 0);
    fill(graph, graph->leader, 0xff);
    for (node start = 0; start < graph->count; start++)
        if (!search.lowest[start])
            search_from(&search, start);
}

/* Leaves with each leader the count of references to its candidate, less the internal ones. */
static void delete_on_trial(const struct graph *graph, uint32_t *counts)
{
    fill(graph, counts, 0);
    for (node from = 0; from < graph->count; from++)
        for (uint32_t edge = graph->first_edge[from]; edge < graph->first_edge[from + 1]; edge++) {
            const node candidate = graph->leader[graph->targets[edge]];
            counts[candidate] += candidate != graph->leader[from];
        }
}

/* Charges to a leak all that it reaches, and that no earlier one has. */
static void collect_white(const struct graph *graph, node leak, node *pending)
{
    size_t count = 0;
    graph->cause[leak] = pending[count++] = leak;
    while (count) {
        const node from = pending[--count];
        for (uint32_t edge = graph->first_edge[from]; edge < graph->first_edge[from + 1]; edge++) {
            const node target = graph->targets[edge];
            if (graph->cause[target] == NO_NODE) {
                graph->cause[target] = leak;
                pending[count++] = target;
            }
        }
    }
}

void graph_solve(const struct graph *graph)
{
    uint32_t *counts = graph->scratch[0];
    find_candidates(graph);
    delete_on_trial(graph, counts);
    fill(graph, graph->cause, 0xff);
    for (node candidate = 0; candidate < graph->count; candidate++)
        if (graph->leader[candidate] == candidate && counts[candidate] == 0)
            collect_white(graph, candidate, graph->scratch[1]);
    fill(graph, graph->scratch[0], 0xff); /* for graph_find_ring */
}

static size_t trace_back(const node *parent, node start, node last, node *ring, size_t most)
{
    size_t length = 1;
    for (node member = last; member != start; member = parent[member])
        length++;
    for (size_t place = length; place--; last = parent[last])
        if (place < most)
            ring[place] = last;
    return length;
}

size_t graph_find_ring(const struct graph *graph, node start, node *ring, size_t most)
{
    node *parent = graph->scratch[0], *queue = graph->scratch[1];
    size_t end = 0;
    parent[start] = queue[end++] = start;
    for (size_t next = 0; next < end; next++) {
        const node from = queue[next];
        for (uint32_t edge = graph->first_edge[from]; edge < graph->first_edge[from + 1]; edge++) {
            const node target = graph->targets[edge];
            if (target == start)
                return trace_back(parent, start, from, ring, most);
            if (graph->leader[target] == graph->leader[start] && parent[target] == NO_NODE) {
                parent[target] = from;
                queue[end++] = target;
            }
        }
    }
    return 0;
}
