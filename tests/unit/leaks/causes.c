/* The causes that leak/graph finds, against the definitions applied to a table of all distances. */
#include <stdlib.h>

#include "../support/random.h"
#include "../support/tap.h"

#include "leaks/graph.h"

enum { MOST_NODES = 24, MOST_EDGES = 4, NO_PATH = 1000, GRAPHS = 20000, SHOWN = 5 };

static uint32_t *first_edge;
static node *targets;

/* Of paths with at least one edge. */
static size_t distance[MOST_NODES][MOST_NODES];

static void make_room(size_t nodes, size_t edges)
{
    first_edge = calloc(nodes + 1, sizeof *first_edge);
    targets = calloc(edges, sizeof *targets);
    CHECK(first_edge && targets);
}

/* `arrays` has room for five of `count`, and may hold anything. */
static struct graph solve(size_t count, uint32_t *arrays)
{
    CHECK(arrays);
    uint32_t *const scratch = arrays + 2 * count;
    const struct graph graph = {count,          first_edge,
                                targets,        arrays,
                                arrays + count, {scratch, scratch + count, scratch + 2 * count}};
    graph_solve(&graph);
    return graph;
}

static void draw_graph(struct random *random, size_t count)
{
    const size_t density = 1 + random_below(random, 8);
    uint32_t edges = 0;
    for (size_t from = 0; from < count; from++) {
        for (size_t to = 0; to < count; to++)
            distance[from][to] = NO_PATH;
        for (size_t i = 0; i < MOST_EDGES; i++)
            if (random_below(random, 12) < density) {
                targets[edges] = (node)random_below(random, count);
                distance[from][targets[edges++]] = 1;
            }
        first_edge[from + 1] = edges;
    }
    for (size_t via = 0; via < count; via++)
        for (size_t from = 0; from < count; from++)
            for (size_t to = 0; to < count; to++)
                if (distance[from][via] + distance[via][to] < distance[from][to])
                    distance[from][to] = distance[from][via] + distance[via][to];
}

static bool reaches(node from, node to)
{
    return from == to || distance[from][to] < NO_PATH;
}

static void check_node(const struct graph *graph, node member)
{
    bool is_held = false;
    for (node other = 0; other < graph->count; other++) {
        CHECK_EQUAL(graph->leader[other] == graph->leader[member],
                    reaches(member, other) && reaches(other, member));
        is_held |= reaches(other, member) && !reaches(member, other);
    }
    const node cause = graph->cause[member], leader = graph->leader[member];
    CHECK_EQUAL(graph_is_cause(graph, member), !is_held);
    CHECK_EQUAL(graph->leader[leader], leader);
    CHECK(graph->leader[cause] == cause && graph->cause[cause] == cause && reaches(cause, member));
}

static void check_ring(const struct graph *graph, node start)
{
    node ring[SHOWN + 1] = {[SHOWN] = NO_NODE};
    const size_t length = graph_find_ring(graph, start, ring, SHOWN);
    CHECK_EQUAL(length, distance[start][start] % NO_PATH);
    CHECK(ring[SHOWN] == NO_NODE && (!length || ring[0] == start));
    for (size_t i = 1; i < length && i < SHOWN; i++)
        CHECK(distance[ring[i - 1]][ring[i]] == 1 && distance[ring[i]][start] == length - i);
}

static void random_graphs(void)
{
    static uint32_t arrays[5 * MOST_NODES];
    struct random random = random_seeded(1);
    make_room(MOST_NODES, (size_t)MOST_NODES * MOST_EDGES);
    for (int i = 0; i < GRAPHS; i++) {
        const size_t count = random_below(&random, MOST_NODES + 1);
        draw_graph(&random, count);
        const struct graph graph = solve(count, arrays);
        bool has_been_asked[MOST_NODES] = {0};
        for (node member = 0; member < count; member++) {
            check_node(&graph, member);
            if (!has_been_asked[graph.leader[member]])
                check_ring(&graph, member);
            has_been_asked[graph.leader[member]] = true;
        }
    }
}

/* Trial deletion from each node in turn would take 10^12 steps here, and recursion would crash. */
static void chain_of_cycles(void)
{
    enum { COUNT = 2000000 };
    static uint32_t arrays[5 * COUNT];
    make_room(COUNT, (size_t)2 * COUNT);
    for (node from = 0, edges = 0; from < COUNT; from++) {
        targets[edges++] = from ^ 1;
        if (from >= 2)
            targets[edges++] = from - 2;
        first_edge[from + 1] = edges;
    }
    const struct graph graph = solve(COUNT, arrays);
    for (node member = 0; member < COUNT; member++) {
        CHECK_EQUAL(graph.cause[member], graph.leader[COUNT - 1]);
        if (member % 2)
            CHECK_EQUAL(graph_find_ring(&graph, member, NULL, 0), 2);
    }
}

int main(void)
{
    test(random_graphs, "components, causes and shortest rings of random graphs");
    test(chain_of_cycles, "a million cycles that hold each other are one leak");
    return tests_done();
}
