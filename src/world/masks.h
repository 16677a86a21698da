/* A thread's signal mask.
 *
 * The kernel kills a process that faults, or is trapped, while it blocks the signal for that. So
 * while a thread's trap is on, SIGSEGV and SIGSYS are *hidden*: the program believes them blocked,
 * and they are not. The trap shows us every change to the mask, which keeps that belief true. At
 * all other times, and for the length of each system call, the kernel has the program's own mask.
 *
 * Our own code never changes those two bits except through this file. To keep other signals away it
 * blocks and unblocks them, since a handshake may outdate a whole mask that it had saved.
 *
 * These are for the thread that `self` names, and for its signal handlers. */
#ifndef GLEANER_WORLD_MASKS_H
#define GLEANER_WORLD_MASKS_H

#include "world/thread.h"

#define RESERVED_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGSYS))

/* What the program believes of a mask that the kernel has for the thread. */
static inline os_sigset mask_as_believed(const struct thread *self, os_sigset real)
{
    return real | self->hidden | self->admitted;
}

/* Takes `*mask` as what the program now blocks, and leaves in it what the kernel is to block. */
void mask_adopt(struct thread *self, os_sigset *mask);

/* For a busy thread whose trap has just been turned on or off. Inside a handler of ours, this
 * changes the mask that the handler returns to. */
void mask_follow_trap(struct thread *self);

/* Around a system call, during which the trap is idle. They do nothing inside a handler of ours. */
void mask_reveal_for_call(struct thread *self);
void mask_hide_after_call(struct thread *self);

/* The mask that `how` and `set` make of `mask`. Returns false if `how` is none of the three. */
bool mask_apply(os_sigset *mask, int how, os_sigset set);

/* Blocks signals, and returns those that the caller is to unblock again. */
os_sigset mask_block_more(os_sigset signals);

/* All that can be blocked here. A stack in the heap may be protected, and needs SIGSEGV. */
os_sigset mask_of_silence(void);

/* Gives the thread's withheld signals back to the kernel. Inside a handler of ours it blocks every
 * signal, so that they arrive, or stay pending, once that has returned. */
void mask_release_withheld(struct thread *self);

#endif
