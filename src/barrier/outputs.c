#include "barrier/outputs.h"

#include "syscalls/data.h"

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

void outputs_visit(const struct region *region, range_visitor visit, void *data)
{
    struct visitor visitor = {visit, data};
    const uintptr_t *arguments = region->call.arguments;
    if (heap_contains(region->stack)) {
        uintptr_t start = max_size(slot_around(region->stack).start, region->stack - STACK_IN_USE);
        visit_if_in_heap((struct range){start, region->stack}, &visitor);
    }
    switch (call_outputs(&region->call)) {
    case OUTPUTS_NONE:
        break;
    case OUTPUTS_FLAT:
        visit_flat(&visitor, arguments, SYSTEM_CALL_ARGUMENTS);
        break;
    case OUTPUTS_DATA:
        data_visit(data_of(&region->call), ALL_BYTES, visit_if_in_heap, &visitor);
        data_visit_envelopes(data_of(&region->call), visit_if_in_heap, &visitor);
        visit_flat(&visitor, arguments + SYSTEM_CALL_ARGUMENTS - 2, 2);
        break;
    case OUTPUTS_FUTEX:
        visit_if_in_heap(range_at(arguments[0], sizeof(uint32_t)), &visitor);
        visit_if_in_heap(range_at(arguments[4], sizeof(uint32_t)), &visitor);
        break;
    case OUTPUTS_ANYWHERE:
        visit_if_in_heap(heap_range(), &visitor);
        break;
    }
}
