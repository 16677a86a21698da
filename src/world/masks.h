/* A thread's signal mask and alternate stack as the program sees them.
 * These are for the thread that `self` names, and for its signal handlers. */
#ifndef GLEANER_WORLD_MASKS_H
#define GLEANER_WORLD_MASKS_H

#include "world/thread.h"

/* Never really blocked: the kernel kills a process that faults or is trapped while they are. */
#define RESERVED_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGSYS))

/* Takes `*mask` as what the program now blocks, and leaves in it what the kernel is to block. */
void mask_hide(struct thread *self, os_sigset *mask);

/* The mask that `how` and `set` make of `mask`. Returns false if `how` is none of the three. */
bool mask_apply(os_sigset *mask, int how, os_sigset set);

/* rt_sigprocmask. Either pointer may be NULL. Returns 0 or -errno. */
long mask_exchange(struct thread *self, int how, const os_sigset *set, os_sigset *previous);

/* For sigsetjmp, getcontext and their kin, where libc is about to store the real mask in `saved`
 * or to set it from there. The hidden part goes along in words that libc leaves alone. */
void mask_save(const struct thread *self, sigset_t *saved);
void mask_restore(struct thread *self, const sigset_t *saved);

/* Raises the withheld signals that the program no longer blocks. */
void mask_release_withheld(struct thread *self);

bool alternate_stack_holds(const struct thread *self, uintptr_t stack_pointer);
stack_t alternate_stack_describe(const struct thread *self, uintptr_t stack_pointer);

/* sigaltstack, for a caller at `stack_pointer`. Returns 0 or -errno. */
long alternate_stack_exchange(struct thread *self, const stack_t *stack, stack_t *previous,
                              uintptr_t stack_pointer);

#endif
