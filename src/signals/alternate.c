#include "signals/alternate.h"

#include <errno.h>

#include "os/signal.h"

enum { KERNEL_MINIMUM_STACK = 2048 };

/* As in the kernel, nobody is ever on a stack that disarms itself. */
bool alternate_stack_holds(const stack_t *own, uintptr_t stack_pointer)
{
    return !(own->ss_flags & OS_SS_AUTODISARM) &&
           range_contains(range_at((uintptr_t)own->ss_sp, own->ss_size), stack_pointer - 1);
}

stack_t alternate_stack_describe(const stack_t *own, uintptr_t stack_pointer)
{
    stack_t stack = *own;
    if (stack.ss_size == 0)
        stack.ss_flags |= SS_DISABLE;
    else if (alternate_stack_holds(own, stack_pointer))
        stack.ss_flags |= SS_ONSTACK;
    return stack;
}

long alternate_stack_exchange(stack_t *own, const stack_t *stack, stack_t *previous,
                              uintptr_t stack_pointer)
{
    stack_t before = alternate_stack_describe(own, stack_pointer);
    if (stack) {
        stack_t wanted = *stack;
        int mode = wanted.ss_flags & ~OS_SS_AUTODISARM;
        if (before.ss_flags & SS_ONSTACK)
            return -EPERM;
        if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK)
            return -EINVAL;
        if (mode != SS_DISABLE && wanted.ss_size < KERNEL_MINIMUM_STACK)
            return -ENOMEM;
        wanted.ss_flags &= OS_SS_AUTODISARM;
        *own = mode == SS_DISABLE ? (stack_t){.ss_flags = wanted.ss_flags} : wanted;
    }
    if (previous)
        *previous = before;
    return 0;
}

void alternate_stack_adopt(stack_t *own, stack_t found)
{
    found.ss_flags &= OS_SS_AUTODISARM;
    *own = found;
}

stack_t alternate_stack_enter_handler(stack_t *own, uintptr_t stack_pointer)
{
    const stack_t before = alternate_stack_describe(own, stack_pointer);
    if (before.ss_flags & OS_SS_AUTODISARM)
        *own = (stack_t){0};
    return before;
}
