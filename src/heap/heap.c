#include "heap/heap.h"

#include "heap/foreign.h"
#include "heap/holes.h"
#include "heap/marks.h"
#include "heap/spans.h"
#include "heap/tables.h"
#include "heap/units.h"

struct heap heap;

void heap_init(void (*before_use)(struct range range))
{
    static struct table states, units, spans;
    classes_init();
    heap.base = tables_init();
    heap.before_use = before_use;
    heap.states = heap_add_side_table(&states, GRANULE_BYTES);
    heap.units = heap_add_side_table(&units, UNIT_BYTES / sizeof *heap.units);
    heap.spans = heap_add_side_table(&spans, UNIT_BYTES / sizeof *heap.spans);
    units_init();
    holes_init();
    spans_init();
    marks_init();
    foreign_init();
}

void heap_visit_blocks(uint8_t state, void (*visit)(uintptr_t block, void *data), void *data)
{
    for (size_t index = 0; index < heap.extent >> UNIT_SHIFT; index++) {
        const struct unit unit = heap.units[index];
        if (unit.class == CLASS_FREE || unit.first != index)
            continue;
        const struct size_class *class = &size_classes[unit.class];
        uintptr_t slot = unit_range(index, 0).start;
        for (size_t left = max_size(class->slots, 1); left--; slot += class->slot_bytes)
            if ((slot_state(slot) & state) == state)
                visit(slot, data);
    }
}

void heap_assign_units(size_t first, size_t count, struct unit owner)
{
    /* Release: pairs with unit_at, whose caller goes on to read the span. */
    for (size_t index = first; index < first + count; index++)
        atomic_store_explicit(&heap.units[index], owner, memory_order_release);
}
