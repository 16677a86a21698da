#include "leaks/findings.h"

#include "containers/catalogue.h"
#include "leaks/definitions.h"
#include "leaks/ledger.h"
#include "leaks/lost.h"

enum { SHOWN_RING = 16, MOST_ITEMS = 1 << 22 };

/* Blocks from one stack that a leak holds. */
struct holding {
    stack_id stack;
    uint32_t next;
    struct totals totals;
};

struct leak {
    stack_id stack, lost_at;
    generation made_in;
    uint32_t first_holding;
    struct totals totals;
    size_t ring_length; /* 0 for a direct leak */
    struct {
        stack_id stack;
        size_t bytes;
    } ring[SHOWN_RING];
};

static struct catalogue leaks, holdings;

static struct leak *leak_at(size_t number)
{
    return (struct leak *)leaks.items.base + number - 1;
}

static struct holding *holding_at(size_t number)
{
    return (struct holding *)holdings.items.base + number - 1;
}

/* Any key will do, 0 too. */
static uint32_t number_in(struct catalogue *catalogue, uint64_t key, size_t item_bytes)
{
    return (uint32_t)catalogue_number(catalogue, key + 1, item_bytes, MOST_ITEMS);
}

static stack_id lost_at(uintptr_t block)
{
    const struct entry *entry = entry_of(block);
    return entry->purple_in == ledger.generation ? entry->lost_at : 0;
}

/* The member that names a cycle must not depend on addresses, or the report would vary. */
static bool names_better(uintptr_t block, uintptr_t other)
{
    if (!lost_at(block) != !lost_at(other))
        return lost_at(block);
    return entry_of(block)->stack < entry_of(other)->stack;
}

static uint32_t add_leak(const struct lost *lost, node namesake)
{
    node ring[SHOWN_RING];
    const size_t length = graph_find_ring(&lost->graph, namesake, ring, SHOWN_RING);
    const uintptr_t block = lost->blocks[namesake];
    const struct entry *entry = entry_of(block);
    const uint64_t stacks = (uint64_t)entry->stack << STACK_ID_BITS | lost_at(block);
    const uint32_t number =
        number_in(&leaks, (stacks << 8 | entry->made_in) << 1 | (length > 0), sizeof(struct leak));
    if (!number || length < leak_at(number)->ring_length)
        return number;

    struct leak *leak = leak_at(number);
    leak->stack = entry->stack;
    leak->lost_at = lost_at(block);
    leak->made_in = entry->made_in;
    leak->ring_length = length;
    for (size_t i = 0; i < min_size(length, SHOWN_RING); i++) {
        leak->ring[i].stack = entry_of(lost->blocks[ring[i]])->stack;
        leak->ring[i].bytes = requested_size(lost->blocks[ring[i]]);
    }
    return number;
}

/* Leaves with the leader of each cause the number of its leak. */
static bool add_leaks(const struct lost *lost, uint32_t *by_leader)
{
    const struct graph *graph = &lost->graph;
    for (node member = 0; member < graph->count; member++)
        by_leader[member] = member;
    for (node member = 0; member < graph->count; member++) {
        node *namesake = &by_leader[graph->leader[member]];
        if (graph_is_cause(graph, member) &&
            names_better(lost->blocks[member], lost->blocks[*namesake]))
            *namesake = member;
    }
    for (node leader = 0; leader < graph->count; leader++) {
        if (graph->cause[leader] != leader)
            continue;
        by_leader[leader] = add_leak(lost, by_leader[leader]);
        if (!by_leader[leader])
            return false;
    }
    return true;
}

static struct totals *holding_totals(uint32_t leak, stack_id stack)
{
    const uint32_t number =
        number_in(&holdings, (uint64_t)leak << STACK_ID_BITS | stack, sizeof(struct holding));
    if (!number)
        return NULL;
    struct holding *holding = holding_at(number);
    if (!holding->totals.blocks) {
        *holding = (struct holding){.stack = stack, .next = leak_at(leak)->first_holding};
        leak_at(leak)->first_holding = number;
    }
    return &holding->totals;
}

static bool charge_blocks(const struct lost *lost, const uint32_t *by_leader, struct totals *all)
{
    for (node member = 0; member < lost->graph.count; member++) {
        const uintptr_t block = lost->blocks[member];
        const uint32_t leak = by_leader[lost->graph.cause[member]];
        struct totals *totals = graph_is_cause(&lost->graph, member)
                                    ? &leak_at(leak)->totals
                                    : holding_totals(leak, entry_of(block)->stack);
        if (!totals)
            return false;
        const size_t bytes = requested_size(block);
        *totals = (struct totals){totals->bytes + bytes, totals->blocks + 1};
        *all = (struct totals){all->bytes + bytes, all->blocks + 1};
    }
    return true;
}

bool findings_gather(struct tracer *tracer, struct totals *totals)
{
    struct lost lost;
    *totals = (struct totals){0};
    catalogue_clear(&leaks);
    catalogue_clear(&holdings);
    const bool gathered = lost_gather(tracer, &lost) && add_leaks(&lost, lost.graph.scratch[2]) &&
                          charge_blocks(&lost, lost.graph.scratch[2], totals);
    lost_release();
    return gathered;
}

static void write_totals(struct record *record, struct totals totals)
{
    record_number(record, totals.bytes);
    record_number(record, totals.blocks);
}

static void write_leak(struct record *record, const struct leak *leak)
{
    const size_t shown = min_size(leak->ring_length, SHOWN_RING);
    definitions_add_stack(record, leak->stack);
    definitions_add_stack(record, leak->lost_at);
    for (size_t i = 0; i < shown; i++)
        definitions_add_stack(record, leak->ring[i].stack);
    for (uint32_t next = leak->first_holding; next; next = holding_at(next)->next)
        definitions_add_stack(record, holding_at(next)->stack);

    record_line(record, "leak");
    record_word(record, shown ? "cycle" : "direct");
    record_number(record, leak->stack);
    record_number(record, leak->lost_at);
    write_totals(record, leak->totals);
    record_number(record, ledger.identities[leak->made_in]);
    for (uint32_t next = leak->first_holding; next; next = holding_at(next)->next) {
        record_line(record, "holds");
        record_number(record, holding_at(next)->stack);
        write_totals(record, holding_at(next)->totals);
    }
    if (shown) {
        record_line(record, "ring");
        record_number(record, leak->ring_length);
    }
    for (size_t i = 0; i < shown; i++)
        record_pair(record, leak->ring[i].stack, leak->ring[i].bytes);
}

void findings_write(struct record *record)
{
    for (size_t number = 1; number <= leaks.count; number++)
        write_leak(record, leak_at(number));
}
