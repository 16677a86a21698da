#include "leaks/lost.h"

#include "heap/marks.h"
#include "heap/tables.h"
#include "leaks/ledger.h"
#include "leaks/suspects.h"
#include "mark/scan.h"
#include "os/assert.h"
#include "spans/sweep.h"

#define MOST ((size_t)NO_NODE - 1)
enum { ARRAYS = 6 }; /* first_edge, and those that graph_solve fills in */

static node *nodes; /* by block number; stale unless `blocks` agrees */
static struct table blocks, arrays, targets;

struct gathering {
    size_t count, edge_count;
    uintptr_t holder; /* the block that is being scanned */
    bool failed;
};

void lost_init(void)
{
    static struct table table;
    nodes = heap_add_side_table(&table, GRANULE_BYTES / sizeof *nodes);
}

static void shade_if_kept(uintptr_t block, void *tracer)
{
    const struct entry *entry = entry_of(block);
    if (entry->is_kept || entry->made_in < ledger.first_reported)
        tracer_shade(tracer, block);
}

static void add_node(uintptr_t block, void *data)
{
    struct gathering *gathering = data;
    if (slot_is_marked(block) || (slot_state(block) & STATE_DEFERRED) || gathering->failed)
        return;
    gathering->failed =
        !table_reserve(&blocks, (gathering->count + 1) * sizeof block, MOST * sizeof block);
    if (!gathering->failed) {
        nodes[block_number(block)] = (node)gathering->count;
        ((uintptr_t *)blocks.base)[gathering->count++] = block;
    }
}

static node node_at(const struct gathering *gathering, uintptr_t address)
{
    const uintptr_t block = slot_meant_by(address);
    if (!block)
        return NO_NODE;
    const node found = nodes[block_number(block)];
    return found < gathering->count && ((const uintptr_t *)blocks.base)[found] == block ? found
                                                                                        : NO_NODE;
}

/* A pointer from a block to its own inside, as a short string has, is no cycle. */
static void add_edge(struct candidate candidate, void *data)
{
    struct gathering *gathering = data;
    const node target = node_at(gathering, candidate.address);
    if (target == NO_NODE || gathering->failed ||
        (((const uintptr_t *)blocks.base)[target] == gathering->holder &&
         candidate.address != gathering->holder))
        return;
    gathering->failed =
        !table_reserve(&targets, (gathering->edge_count + 1) * sizeof target, MOST * sizeof target);
    if (!gathering->failed)
        ((node *)targets.base)[gathering->edge_count++] = target;
}

bool lost_gather(struct tracer *tracer, struct lost *lost)
{
    ASSERT(nodes && tables_are_being_read() && !sweep_is_pending());
    struct gathering gathering = {0};
    heap_visit_blocks(STATE_SUSPECT, shade_if_kept, tracer);
    suspects_drain(tracer);
    heap_visit_blocks(STATE_SUSPECT, add_node, &gathering);

    const size_t count = gathering.count;
    if (!table_reserve(&arrays, (ARRAYS * count + 1) * sizeof(uint32_t),
                       ARRAYS * (MOST + 1) * sizeof(uint32_t)))
        return false;
    uint32_t *first_edge = arrays.base, *rest = first_edge + count + 1;
    for (size_t i = 0; i < count; i++) {
        first_edge[i] = (uint32_t)gathering.edge_count;
        gathering.holder = ((const uintptr_t *)blocks.base)[i];
        scan_block(slot_around(gathering.holder), add_edge, &gathering);
    }
    first_edge[count] = (uint32_t)gathering.edge_count;

    *lost = (struct lost){{count,
                           first_edge,
                           targets.base,
                           rest,
                           rest + count,
                           {rest + 2 * count, rest + 3 * count, rest + 4 * count}},
                          blocks.base};
    if (!gathering.failed)
        graph_solve(&lost->graph);
    return !gathering.failed;
}

void lost_release(void)
{
    table_shrink(&blocks, 0);
    table_shrink(&arrays, 0);
    table_shrink(&targets, 0);
}
