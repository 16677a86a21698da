#include "world/alternate.h"

enum { KERNEL_MINIMUM_STACK = 2048 };

/* As in the kernel, nobody is ever on a stack that disarms itself. */
bool alternate_stack_holds(const struct thread *self, uintptr_t stack_pointer)
{
    const stack_t *stack = &self->roots.alternate_stack;
    return !(stack->ss_flags & OS_SS_AUTODISARM) &&
           range_contains(range_at((uintptr_t)stack->ss_sp, stack->ss_size), stack_pointer - 1);
}

stack_t alternate_stack_describe(const struct thread *self, uintptr_t stack_pointer)
{
    stack_t stack = self->roots.alternate_stack;
    if (stack.ss_size == 0)
        stack.ss_flags |= SS_DISABLE;
    else if (alternate_stack_holds(self, stack_pointer))
        stack.ss_flags |= SS_ONSTACK;
    return stack;
}

long alternate_stack_exchange(struct thread *self, const stack_t *stack, stack_t *previous,
                              uintptr_t stack_pointer)
{
    stack_t before = alternate_stack_describe(self, stack_pointer);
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
        thread_begin_busy(self);
        self->roots.alternate_stack =
            mode == SS_DISABLE ? (stack_t){.ss_flags = wanted.ss_flags} : wanted;
        thread_end_busy(self);
    }
    if (previous)
        *previous = before;
    return 0;
}
