#include "heap/heap.h"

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

void slot_explain(uintptr_t slot)
{
    if (!(slot_state(slot) & STATE_EXPLAINED))
        slot_change_flags(slot, STATE_WATCHED, 0, STATE_EXPLAINED);
}

struct block_visitor {
    uint8_t bit;
    void (*visit)(uintptr_t block, void *data);
    void *data;
};

/* The slot may have changed hands since its row was read. */
static inline void visit_if_still_flagged(uintptr_t block, void *data)
{
    const struct block_visitor *visitor = data;
    if (slot_state(block) & visitor->bit)
        visitor->visit(block, visitor->data);
}

static inline void visit_row(struct row row, void *data)
{
    const struct block_visitor *visitor = data;
    row_visit_blocks(row, states_with(row.first, visitor->bit), visit_if_still_flagged, data);
}

void heap_visit_blocks(uint8_t bit, void (*visit)(uintptr_t block, void *data), void *data)
{
    ASSERT(count_bits(bit) == 1);
    heap_visit_rows(visit_row, &(struct block_visitor){bit, visit, data});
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
    ASSERT(heap_in_use_by_all() <= heap.extent && heap.untouched <= heap.extent);
    for (size_t index = 0; CHECKING && index < heap.extent >> UNIT_SHIFT; index++)
        check_unit(index);
}
