#include "buffers/outputs.h"

#include "buffers/data.h"
#include "buffers/look.h"
#include "heap/heap.h"
#include "heap/tables.h"
#include "os/assert.h"

/* How much of a stack in the heap libc may hand to the kernel, or a signal frame may cover. */
#define STACK_IN_USE (32 * KIB)

struct visitor {
    range_visitor visit;
    void *data;
};

static void visit_if_in_heap(struct range range, void *data)
{
    const struct visitor *visitor = data;
    if (heap_contains(range.start) && !range_is_empty(range))
        visitor->visit(range_intersect(range, heap_range()), visitor->data);
}

/* At least a page, for a program that has always got away with a buffer that is too small. */
static void visit_flat(struct visitor *visitor, const uintptr_t *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uintptr_t start = arguments[i];
        if (heap_contains(start))
            visit_if_in_heap(
                (struct range){start, max_size(slot_around(start).end, start + PAGE_BYTES)},
                visitor);
    }
}

static void visit_nested(struct visitor *visitor, uintptr_t structure)
{
    uintptr_t words[3] = {0};
    const struct range readable = look_readable_part(range_at(structure, sizeof words));
    look_copy_in(words, structure, range_size(readable));
    visit_flat(visitor, words, COUNT_OF(words));
}

void outputs_visit(const struct open_call *open, range_visitor visit, void *data)
{
    ASSERT(open->stack);
    ASSERT(tables_are_being_read());
    struct visitor visitor = {visit, data};
    const uintptr_t *arguments = open->call.arguments;
    if (heap_contains(open->stack)) {
        uintptr_t start = max_size(slot_around(open->stack).start, open->stack - STACK_IN_USE);
        visit_if_in_heap((struct range){start, open->stack}, &visitor);
    }
    switch (open->shape.outputs) {
    case OUTPUTS_NONE:
        break;
    case OUTPUTS_FLAT:
        visit_flat(&visitor, arguments, SYSTEM_CALL_ARGUMENTS);
        break;
    case OUTPUTS_NESTED:
        visit_flat(&visitor, arguments, SYSTEM_CALL_ARGUMENTS);
        visit_nested(&visitor, arguments[2]);
        break;
    case OUTPUTS_DATA:
        data_visit(data_in(&open->call, open->shape), ALL_BYTES, visit_if_in_heap, &visitor);
        data_visit_envelopes(data_in(&open->call, open->shape), visit_if_in_heap, &visitor);
        visit_flat(&visitor, arguments + SYSTEM_CALL_ARGUMENTS - 2, 2);
        break;
    case OUTPUTS_FUTEX:
        visit_if_in_heap(range_at(arguments[0], sizeof(uint32_t)), &visitor);
        visit_if_in_heap(range_at(arguments[4], sizeof(uint32_t)), &visitor);
        break;
    case OUTPUTS_UNKNOWN:
    case OUTPUTS_ANYWHERE:
        visit_if_in_heap(heap_range(), &visitor);
        break;
    }
}
