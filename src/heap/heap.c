#include "heap/heap.h"

#include <string.h>

#include "arch/peek.h"
#include "heap/ceded.h"
#include "heap/marks.h"
#include "heap/tables.h"
#include "os/assert.h"

struct heap heap;

void heap_init(void)
{
    static struct table states, units, spans;
    classes_init();
    heap.base = tables_init();
    heap.states = heap_add_side_table(&states, GRANULE_BYTES);
    heap.units = heap_add_side_table(&units, UNIT_BYTES / sizeof *heap.units);
    heap.spans = heap_add_side_table(&spans, UNIT_BYTES / sizeof *heap.spans);
    marks_init();
    ceded_init();
}

static bool change_flags(uintptr_t slot, uint8_t needed, uint8_t cleared, uint8_t set)
{
    uint8_t state = slot_state(slot);
    while ((state & (needed | STATE_DEFERRED)) == needed)
        if (atomic_compare_exchange_weak(&heap.states[granule_index(slot)], &state,
                                         (uint8_t)((state & ~cleared) | set)))
            return true;
    return false;
}

bool slot_change_flags(uintptr_t slot, uint8_t cleared, uint8_t set)
{
    return change_flags(slot, STATE_ALLOCATED | (cleared ? STATE_WATCHED : 0), cleared, set);
}

void slot_explain(uintptr_t slot)
{
    if (!(slot_state(slot) & STATE_EXPLAINED))
        change_flags(slot, STATE_WATCHED, 0, STATE_EXPLAINED);
}

/* Whether any of a word's worth of granules, from that one on, has any of these bits. */
static bool any_state_has(size_t granule, uint8_t bits)
{
    uint64_t words[WORD_BITS / sizeof(uint64_t)], all = 0;
    memcpy(words, (const void *)&heap.states[granule], sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        all |= words[i];
    return all & UINT64_MAX / UINT8_MAX * bits;
}

void heap_visit_blocks(uint8_t state, void (*visit)(uintptr_t block, void *data), void *data)
{
    ASSERT(state);
    for (size_t index = 0; index < heap.extent >> UNIT_SHIFT; index++) {
        const struct run granules = granules_with_blocks(index);
        for (size_t line = granules.first; line < granules.end; line += WORD_BITS) {
            if (!any_state_has(line, state))
                continue;
            for (uint64_t blocks = top_bits_of_line((const void *)&heap.states[line]); blocks;
                 blocks &= blocks - 1) {
                const size_t granule = line + lowest_bit(blocks);
                const uint8_t found = heap.states[granule];
                if ((found & state) == state)
                    visit(block_in_granule(granule, found), data);
            }
        }
    }
}

void heap_assign_units(size_t first, size_t count, struct unit owner)
{
    ASSERT(owner.class < CLASS_COUNT);
    ASSERT(owner.class == CLASS_FREE || owner.first <= first);
    /* Release: pairs with unit_at, whose caller goes on to read the span. */
    for (size_t index = first; index < first + count; index++)
        atomic_store_explicit(&heap.units[index], owner, memory_order_release);
}

static void check_unit(size_t index)
{
    const struct unit unit = heap.units[index];
    ASSERT(unit.class < CLASS_COUNT);
    if (unit.class == CLASS_FREE) {
        ASSERT(unit.first == 0 || unit.first == UNIT_IS_BARE);
        return;
    }
    const struct unit head = heap.units[unit.first];
    const size_t length = heap.spans[unit.first].units;
    ASSERT(unit.first > 0 && unit.first <= index && index < unit.first + length);
    ASSERT(head.first == unit.first && head.class == unit.class);
    ASSERT(unit.class == CLASS_LARGE || length == size_classes[unit.class].units);
}

void heap_check(void)
{
    ASSERT(heap.extent % UNIT_BYTES == 0 && heap.extent <= HEAP_CAPACITY);
    ASSERT(heap.in_use <= heap.extent && heap.untouched <= heap.extent);
    for (size_t index = 0; CHECKING && index < heap.extent >> UNIT_SHIFT; index++)
        check_unit(index);
}
