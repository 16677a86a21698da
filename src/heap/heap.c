#include "heap/heap.h"

#include "heap/foreign.h"
#include "heap/marks.h"
#include "heap/spans.h"
#include "heap/units.h"

enum { MAX_SIDE_TABLES = 24 };

struct heap heap;

static struct table blocks = {.capacity = HEAP_CAPACITY}, states, units, spans;

static struct {
    struct table *table;
    size_t heap_bytes_per_byte;
} side_tables[MAX_SIDE_TABLES];
static size_t side_table_count;

void *heap_add_side_table(struct table *table, size_t heap_bytes_per_byte)
{
    if (side_table_count == MAX_SIDE_TABLES)
        __builtin_trap();
    side_tables[side_table_count].table = table;
    side_tables[side_table_count++].heap_bytes_per_byte = heap_bytes_per_byte;
    table->capacity = HEAP_CAPACITY / heap_bytes_per_byte + PAGE_BYTES;
    return table_place(table);
}

void heap_init(void (*before_use)(struct range range))
{
    classes_init();
    heap.base = (uintptr_t)table_place_as_heap(&blocks);
    heap.before_use = before_use;
    heap.states = heap_add_side_table(&states, GRANULE_BYTES);
    heap.units = heap_add_side_table(&units, UNIT_BYTES / sizeof *heap.units);
    heap.spans = heap_add_side_table(&spans, UNIT_BYTES / sizeof *heap.spans);
    units_init();
    spans_init();
    marks_init();
    foreign_init();
}

static size_t side_table_bytes(size_t index, size_t extent)
{
    return extent / side_tables[index].heap_bytes_per_byte + sizeof(bitmap_word);
}

bool heap_grow(size_t extent)
{
    bool grown = table_grow(&blocks, extent);
    for (size_t i = 0; grown && i < side_table_count; i++)
        grown = table_grow(side_tables[i].table, side_table_bytes(i, extent));
    if (grown) {
        heap.extent = extent;
        return true;
    }
    /* Near RLIMIT_AS, what this took may be what a smaller request needs. */
    table_shrink(&blocks, heap.extent);
    for (size_t i = 0; i < side_table_count; i++)
        table_shrink(side_tables[i].table, side_table_bytes(i, heap.extent));
    return false;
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
