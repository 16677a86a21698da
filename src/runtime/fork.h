/* New processes. The child of a fork gets a whole heap and no cycle in progress; the child of a
 * vfork borrows its parent's record. These are for the thread that forks. */
#ifndef GLEANER_RUNTIME_FORK_H
#define GLEANER_RUNTIME_FORK_H

#include "world/thread.h"

void fork_init(void);

/* FORK_PREPARE, and then the side that the thread finds itself on. They nest, because libc's fork
 * runs its handlers around a call that may be trapped. */
void fork_pass(struct thread *self, enum fork_stage stage);

/* libc's fork takes locks of its own after our preparations, and their holders may be waiting for
 * one of ours. So between these two, a thread that has to wait for libc lets go of all ours. It is
 * caught at that by its trap, or by a handshake signal from whoever has waited for it too long. */
void fork_begin_awaiting_libc(struct thread *self);
void fork_end_awaiting_libc(struct thread *self);
void fork_step_aside(struct thread *self);
void fork_step_back(struct thread *self);

/* The same as fork_pass, around a vfork. The parent stays busy, and so no page is protected, until
 * its child has gone: the child takes no traps, and resets its signal handlers. */
void fork_lend(struct thread *self, enum fork_stage stage);

/* The kernel wipes this in the child of every fork, even one made by a bare instruction. */
extern const volatile bool *fork_witness;

static inline bool fork_went_unseen(void)
{
    return !*fork_witness;
}

/* For a seccomp filter that forbids the wiping, or did until it was probed: compares the pid
 * instead. Returns false if the thread has to catch up. */
bool fork_check_witness(void);

void fork_catch_up(void);

#endif
