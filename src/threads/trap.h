/* A thread's trap: while it is on, Syscall User Dispatch brings us every call that the thread makes
 * outside a region. Those that take `self` are for that thread and for its signal handlers. */
#ifndef GLEANER_THREADS_TRAP_H
#define GLEANER_THREADS_TRAP_H

#include "os/syscall.h"
#include "threads/thread.h"

/* For the marker. Each thread follows the wish as it leaves a region or answers a handshake. */
void trap_want(bool is_wanted);
bool trap_is_wanted(void);
void trap_follow(struct thread *self);

/* DISPATCH_ALLOW makes the trap idle, and DISPATCH_TRAP ends that. */
static inline void trap_select(struct thread *self, char selector)
{
    self->trap.selector = (char)(UNLIKELY(self->trap.is_stuck) ? DISPATCH_ALLOW : selector);
}

static inline bool trap_is_idle(const struct thread *self)
{
    return self->trap.selector == DISPATCH_ALLOW;
}

/* Turns the thread's trap off until it next follows. */
void trap_lift(struct thread *self);

/* The same for a thread whose calls may then write to the heap: the protection lapses too. */
void trap_abandon(struct thread *self);

/* In the child of a fork, to which the kernel passes no trap. `self` may be NULL. */
void trap_reset(struct thread *self);

#endif
