#include "world/masks.h"

#include "os/task.h"
#include "world/world.h"

/* A raw call can ask to block the handshake as well. */
#define HIDEABLE_SIGNALS (RESERVED_SIGNALS | SIGNAL_BIT(SIGNAL_HANDSHAKE))

enum { KERNEL_MINIMUM_STACK = 2048 };

void mask_hide(struct thread *self, os_sigset *mask)
{
    self->hidden = *mask & HIDEABLE_SIGNALS;
    *mask &= ~HIDEABLE_SIGNALS;
}

bool mask_apply(os_sigset *mask, int how, os_sigset set)
{
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return false;
    *mask = how == SIG_BLOCK ? *mask | set : how == SIG_UNBLOCK ? *mask & ~set : set;
    return true;
}

long mask_exchange(struct thread *self, int how, const os_sigset *set, os_sigset *previous)
{
    os_sigset was_hidden = self->hidden, hidden = was_hidden, change = set ? *set : 0;
    if (!set)
        how = SIG_BLOCK;
    if (!mask_apply(&hidden, how, change))
        return -EINVAL;
    mask_hide(self, &hidden);
    os_sigset before = os_sigmask(how, how == SIG_UNBLOCK ? change : change & ~HIDEABLE_SIGNALS);
    if (previous)
        *previous = before | was_hidden;
    mask_release_withheld(self);
    return 0;
}

/* The seal tells these words from garbage, and from a mask that the program has since changed. */
enum { HIDDEN_WORD = 14, SEAL_WORD = 15 };

static unsigned long seal(os_sigset real, os_sigset hidden)
{
    return ~(real ^ hidden << 32) * 0x9e3779b97f4a7c15;
}

void mask_save(const struct thread *self, sigset_t *saved)
{
    saved->__val[HIDDEN_WORD] = self->hidden;
    if (self->hidden)
        saved->__val[SEAL_WORD] = seal(os_sigmask(SIG_BLOCK, 0), self->hidden);
}

void mask_restore(struct thread *self, const sigset_t *saved)
{
    const os_sigset real = saved->__val[0], hidden = saved->__val[HIDDEN_WORD];
    const bool intact = saved->__val[SEAL_WORD] == seal(real, hidden);
    self->hidden = (intact ? hidden : real) & HIDEABLE_SIGNALS;
    mask_release_withheld(self);
}

void mask_release_withheld(struct thread *self)
{
    for (os_sigset due; (due = self->withheld & ~self->hidden);) {
        int number = (int)lowest_bit(due) + 1;
        /* A handler of ours may have come in between, and raised it. */
        if (atomic_fetch_and(&self->withheld, ~SIGNAL_BIT(number)) & SIGNAL_BIT(number))
            os_syscall(SYS_tgkill, os_pid(), os_tid(), number);
    }
}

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
