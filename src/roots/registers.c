#include "roots/registers.h"

#define MEMBER(record, name) range_at((uintptr_t) & (record)->name, sizeof(record)->name)

/* A thread's registers are in a signal frame on our signal stack, or spilled on its own stack. */
void registers_visit(const struct thread *thread, range_visitor visit, void *data)
{
    struct range signal_stack = thread_signal_stack(thread);
    const uintptr_t stack_pointer = thread->region.stack_pointer;
    if (range_contains(signal_stack, stack_pointer))
        visit((struct range){stack_pointer, signal_stack.end}, data);
    if (thread->region.open.stack)
        visit(MEMBER(thread, region.open), data);
    const struct range members[] = {
        MEMBER(thread, region.stack_pointer),  MEMBER(thread, region.segment_base),
        MEMBER(thread, thread_pointer),        MEMBER(thread, masks.withheld),
        MEMBER(thread, alternate_stack),       MEMBER(thread, deferred),
        MEMBER(thread, arrival.stack_pointer), MEMBER(thread, frontier)};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        visit(members[i], data);
}
