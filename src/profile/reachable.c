#include "profile/reachable.h"

#include "base/hash.h"
#include "containers/catalogue.h"
#include "heap/tables.h"
#include "leaks/definitions.h"
#include "leaks/findings.h"
#include "leaks/ledger.h"
#include "profile/keepers.h"

enum { MOST_GROUPS = 1 << 22 };

struct group {
    stack_id stack;
    struct keeper keeper;
    struct totals totals;
};

static struct {
    struct catalogue groups; /* by a hash of stack and keeper */
    size_t blocks;
    bool failed;
} held;

static struct group *group_at(size_t position)
{
    return (struct group *)held.groups.items.base + position;
}

/* What a child has inherited is its parent's to free. */
static bool counts(uintptr_t block)
{
    return !entry_of(block)->is_kept && entry_of(block)->made_in == ledger.generation &&
           !(slot_state(block) & STATE_SUSPECT);
}

static void add(uintptr_t block, struct keeper keeper)
{
    const stack_id stack = entry_of(block)->stack;
    const uint64_t key =
        hash_word(hash_word(hash_word(stack, keeper.kind), keeper.module), keeper.place);
    const size_t number =
        catalogue_number(&held.groups, key | 1, sizeof(struct group), MOST_GROUPS);
    if (!number) {
        held.failed = true;
        return;
    }
    struct group *group = group_at(number - 1);
    group->stack = stack;
    group->keeper = keeper;
    group->totals.bytes += requested_size(block);
    group->totals.blocks++;
    held.blocks++;
}

static void add_reached(uintptr_t block, void *unused)
{
    (void)unused;
    if (counts(block))
        add(block, keepers_current());
}

static void add_if_missed(uintptr_t block, void *unused)
{
    (void)unused;
    if (counts(block) && !keepers_have_reached(block))
        add(block, (struct keeper){.kind = KEEPER_UNKNOWN});
}

bool reachable_gather(struct tracer *tracer, size_t *blocks)
{
    catalogue_clear(&held.groups);
    held.blocks = 0;
    held.failed = false;
    keepers_find(tracer, add_reached, NULL);
    tables_begin_reading();
    heap_visit_blocks(STATE_ALLOCATED, add_if_missed, NULL);
    tables_end_reading();
    *blocks = held.blocks;
    return !held.failed;
}

void reachable_write(struct record *record)
{
    for (const struct group *group = group_at(0); group < group_at(held.groups.count); group++) {
        definitions_add_stack(record, group->stack);
        definitions_add_module(record, group->keeper.module);
        record_line(record, "reachable");
        record_number(record, group->stack);
        record_number(record, group->totals.bytes);
        record_number(record, group->totals.blocks);
        keeper_write(record, group->keeper);
    }
}
