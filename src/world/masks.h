/* A thread's signal mask and alternate stack as the program sees them.
 * These are for the thread that `self` names, and for its signal handlers. */
#ifndef GLEANER_WORLD_MASKS_H
#define GLEANER_WORLD_MASKS_H

#include "world/thread.h"

/* Never really blocked: the kernel kills a process that faults or is trapped while they are. */
#define RESERVED_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGSYS))

/* The mask of our own handlers, which may touch a protected page but make no trapped call. */
#define HANDLER_MASK (~SIGNAL_BIT(SIGSEGV))

static inline os_sigset mask_hidden(const struct thread *self)
{
    return self->hidden_by_call | self->hidden_by_handler;
}

/* Takes `*mask` as what the program now blocks, and leaves in it what the kernel is to block. */
void mask_hide(struct thread *self, os_sigset *mask);

/* The mask that `how` and `set` make of `mask`. Returns false if `how` is none of the three. */
bool mask_apply(os_sigset *mask, int how, os_sigset set);

/* rt_sigprocmask. Either pointer may be NULL. Returns 0 or -errno. */
long mask_exchange(struct thread *self, int how, const os_sigset *set, os_sigset *previous);

/* For a jump or a change of context that restores a saved mask, and so leaves any handler. */
void mask_restore(struct thread *self, os_sigset saved);

/* Raises the withheld signals that the program no longer blocks. */
void mask_release_withheld(struct thread *self);

bool alternate_stack_holds(const struct thread *self, uintptr_t stack_pointer);
stack_t alternate_stack_describe(const struct thread *self, uintptr_t stack_pointer);

/* sigaltstack, for a caller at `stack_pointer`. Returns 0 or -errno. */
long alternate_stack_exchange(struct thread *self, const stack_t *stack, stack_t *previous,
                              uintptr_t stack_pointer);

#endif
