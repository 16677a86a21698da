/* Threads build and rewire random graphs while the real marker runs, each against a shadow model
 * that is no root. After every epoch the heap must hold exactly the blocks that the models
 * can reach, and the graphs go to new threads. The moves are seeded; the interleaving is not. */
#include <pthread.h>
#include <sys/mman.h>

#include "../support/random.h"
#include "../support/stepper.h"

#include "collector/collector.h"
#include "spans/sweep.h"
#include "start/malloc.h"

enum { THREADS = 3, EPOCHS = 3, CYCLES_IN_EPOCH = 4, LEAST_MOVES = 20000 };
enum { ANCHORS = 1024, EDGES = 3, MOST_NODES = 1 << 14, LONGEST_WALK = 8 };
#define STACK_BYTES (256 * KIB)

/* It lies anywhere in its block, so that edges are interior pointers and on any page. */
struct node {
    uint64_t serial; /* counts down from the top: a small number could pass for part of a pointer */
    struct node *edges[EDGES];
};

typedef uint32_t node_id; /* 0 for none */

struct shadow {
    char *block;
    size_t offset; /* of the node */
    uint64_t serial;
    node_id edges[EDGES];
    uint32_t references;
};

struct graph {
    struct node **anchors; /* in the heap */
    node_id shadow_anchors[ANCHORS];
    struct shadow shadows[MOST_NODES];
    node_id unused[MOST_NODES];
    size_t unused_count;
    uint64_t serials;
    struct random random;
};

static struct node **volatile roots[THREADS];
static atomic_bool epoch_is_over;

/* An edge or an anchor, in the heap and in the model. */
struct edge {
    struct node **pointer;
    node_id *id;
};

static struct node *node_of(const struct shadow *shadow)
{
    return (struct node *)(shadow->block + shadow->offset);
}

static void check_node(const struct graph *graph, node_id id)
{
    const struct shadow *shadow = &graph->shadows[id];
    const struct node *node = node_of(shadow);
    CHECK(heap_is_block((uintptr_t)shadow->block));
    CHECK_EQUAL(node->serial, shadow->serial);
    for (size_t i = 0; i < EDGES; i++)
        CHECK(node->edges[i] ==
              (shadow->edges[i] ? node_of(&graph->shadows[shadow->edges[i]]) : NULL));
}

/* The model's own collection, which checks each node that it reaches. Returns their number. */
static NOINLINE size_t trace_model(struct graph *graph)
{
    node_id *const queue = graph->unused;
    size_t reached = 0;
    for (node_id id = 1; id < MOST_NODES; id++)
        graph->shadows[id].references = 0;
    for (size_t i = 0; i < ANCHORS; i++) {
        const node_id id = graph->shadow_anchors[i];
        if (id && graph->shadows[id].references++ == 0)
            queue[reached++] = id;
    }
    for (size_t done = 0; done < reached; done++) {
        check_node(graph, queue[done]);
        for (size_t i = 0; i < EDGES; i++) {
            const node_id id = graph->shadows[queue[done]].edges[i];
            if (id && graph->shadows[id].references++ == 0)
                queue[reached++] = id;
        }
    }
    graph->unused_count = 0;
    for (node_id id = 1; id < MOST_NODES; id++)
        if (graph->shadows[id].references == 0)
            graph->unused[graph->unused_count++] = id;
    return reached;
}

static struct edge edge_of(struct graph *graph, struct node *node, node_id id)
{
    const size_t index = random_below(&graph->random, EDGES);
    return (struct edge){&node->edges[index], &graph->shadows[id].edges[index]};
}

/* Follows the real pointers, as a program would. */
static struct edge walk(struct graph *graph)
{
    const size_t anchor = random_below(&graph->random, ANCHORS);
    struct edge edge = {&graph->anchors[anchor], &graph->shadow_anchors[anchor]};
    for (size_t steps = random_below(&graph->random, LONGEST_WALK); *edge.id; steps--) {
        check_node(graph, *edge.id);
        if (steps == 0)
            break;
        edge = edge_of(graph, *edge.pointer, *edge.id);
    }
    return edge;
}

static void point(struct graph *graph, struct edge edge, struct node *node, node_id id)
{
    graph->shadows[*edge.id].references--;
    graph->shadows[id].references++;
    *edge.pointer = node;
    *edge.id = id;
}

static void copy(struct graph *graph, struct edge to, struct edge from)
{
    point(graph, to, *from.pointer, *from.id);
}

/* Mostly small, with a tail that reaches the large blocks. */
static size_t random_padding(struct graph *graph)
{
    const size_t bound = random_below(&graph->random, 256) ? 128 : 48 * KIB;
    return align_down(random_below(&graph->random, bound), sizeof(void *));
}

/* Puts a new node in the middle of an edge. */
static void insert(struct graph *graph, struct edge edge)
{
    const size_t offset = random_padding(graph);
    char *block = allocate(offset + sizeof(struct node));
    CHECK(block);
    const node_id id = graph->unused[--graph->unused_count];
    graph->shadows[id] = (struct shadow){block, offset, --graph->serials, {0}, 0};
    struct node *node = (struct node *)(block + offset);
    node->serial = graph->serials;
    check_node(graph, id); /* the edges come zeroed */
    copy(graph, edge_of(graph, node, id), edge);
    point(graph, edge, node, id);
}

/* Makes a ring of the edge's node and the next, or of that node alone. */
static void close_ring(struct graph *graph, struct edge edge)
{
    const struct edge onward = edge_of(graph, *edge.pointer, *edge.id);
    copy(graph, *onward.id ? edge_of(graph, *onward.pointer, *onward.id) : onward, edge);
}

/* These two are for a node that nothing else points to. */

static void free_node(struct graph *graph, struct edge edge)
{
    const node_id id = *edge.id;
    char *block = (char *)*edge.pointer - graph->shadows[id].offset;
    copy(graph, edge, edge_of(graph, *edge.pointer, id));
    for (size_t i = 0; i < EDGES; i++)
        graph->shadows[graph->shadows[id].edges[i]].references--;
    release(block);
}

static void resize_node(struct graph *graph, struct edge edge)
{
    struct shadow *shadow = &graph->shadows[*edge.id];
    char *block = reallocate((char *)*edge.pointer - shadow->offset,
                             shadow->offset + sizeof(struct node) + random_padding(graph));
    CHECK(block);
    shadow->block = block;
    *edge.pointer = (struct node *)(block + shadow->offset);
}

/* Cuts edges until the model has room again. */
static void prune(struct graph *graph)
{
    while (trace_model(graph) > MOST_NODES / 4 * 3)
        for (size_t cuts = 0; cuts < ANCHORS; cuts++)
            point(graph, walk(graph), NULL, 0);
}

static void make_move(struct graph *graph)
{
    if (graph->unused_count == 0)
        prune(graph);
    const struct edge edge = walk(graph), other = walk(graph);
    const bool is_only_edge = *edge.id && graph->shadows[*edge.id].references == 1;
    const size_t percent = random_below(&graph->random, 100);
    if (percent < 40 || !*edge.id) {
        insert(graph, edge);
    } else if (percent < 50) {
        copy(graph, other, edge);
    } else if (percent < 65) {
        copy(graph, other, edge);
        point(graph, edge, NULL, 0);
    } else if (percent < 72) {
        close_ring(graph, edge);
    } else if (percent < 80 || !is_only_edge) {
        point(graph, edge, NULL, 0);
    } else if (percent < 90) {
        free_node(graph, edge);
    } else {
        resize_node(graph, edge);
    }
}

static void *mutate(void *data)
{
    struct graph *graph = data;
    for (size_t moves = 0; moves < LEAST_MOVES || !epoch_is_over; moves++)
        make_move(graph);
    return NULL;
}

/* The stacks are ours to unmap. glibc would keep its own, stale pointers and all. */
static void run_epoch(struct thread *self, struct graph *graphs)
{
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    char *stacks = mmap(NULL, THREADS * STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(stacks != MAP_FAILED && pthread_attr_init(&attributes) == 0);
    epoch_is_over = false;
    for (size_t i = 0; i < THREADS; i++) {
        CHECK(pthread_attr_setstack(&attributes, stacks + i * STACK_BYTES, STACK_BYTES) == 0);
        CHECK(pthread_create(&threads[i], &attributes, mutate, &graphs[i]) == 0);
    }

    collector_resume();
    for (int i = 0; i < CYCLES_IN_EPOCH; i++)
        collector_collect(self);
    collector_suspend(self);

    epoch_is_over = true;
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(munmap(stacks, THREADS * STACK_BYTES) == 0);
}

static NOINLINE size_t count_blocks(void)
{
    size_t count = 0;
    for (size_t offset = 0; offset < heap.extent; offset += GRANULE_BYTES)
        count += slot_state(heap.base + offset) != 0;
    return count;
}

/* In a table, which the collector takes for its own and does not scan. */
static NOINLINE struct graph *new_graphs(void)
{
    static struct table table = {.capacity = sizeof(struct graph[THREADS])};
    CHECK(table_grow(&table, table.capacity));
    struct graph *graphs = table.base;
    for (size_t i = 0; i < THREADS; i++) {
        roots[i] = graphs[i].anchors = allocate(sizeof(struct node *[ANCHORS]));
        CHECK(roots[i]);
        graphs[i].random = random_seeded((size_t)barrier * THREADS + i);
    }
    return graphs;
}

static void heap_follows_model(void)
{
    struct thread *self = start_collector("");
    struct graph *graphs = new_graphs();
    size_t reclaimed_while_mutating = 0;
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        const size_t before = sweep_reclaimed().blocks;
        run_epoch(self, graphs);
        reclaimed_while_mutating += sweep_reclaimed().blocks - before;
        STEP(WHOLE_CYCLE);
        STEP(WHOLE_CYCLE);
        size_t reachable = 0;
        for (size_t i = 0; i < THREADS; i++)
            reachable += trace_model(&graphs[i]);
        CHECK(reachable > THREADS * ANCHORS);
        CHECK_EQUAL(count_blocks(), reachable + THREADS); /* and the blocks of anchors */
    }
    CHECK(reclaimed_while_mutating > 0);
}

int main(void)
{
    test_each_barrier(heap_follows_model, "all that is reachable stays, and all garbage goes");
    return tests_done();
}
