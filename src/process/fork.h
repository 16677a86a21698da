/* New processes. The child of a fork gets a whole heap and no cycle in progress; the child of a
 * vfork borrows its parent's record. These are for the thread that forks. */
#ifndef GLEANER_PROCESS_FORK_H
#define GLEANER_PROCESS_FORK_H

#include "threads/thread.h"

/* FORK_PREPARE, and then the side that the thread finds itself on. They nest, because libc's fork
 * runs its handlers around a call that may be trapped. */
void fork_pass(struct thread *self, enum fork_stage stage);

bool fork_is_prepared(void);

/* libc's fork takes locks of its own after our preparations, and their holders may be waiting for
 * one of ours. So between these two, a thread that has to wait for libc lets go of all ours. It is
 * caught at that by its trap, or by a handshake signal from whoever has waited for it too long. */
void fork_begin_awaiting_libc(struct thread *self);
void fork_end_awaiting_libc(void);
bool fork_awaits_libc(void);
void fork_step_aside(struct thread *self);
void fork_step_back(struct thread *self);

/* The same as fork_pass, around a vfork. The parent stays busy, and so no page is protected, until
 * its child has gone: the child takes no traps, and resets its signal handlers. */
void fork_lend(struct thread *self, enum fork_stage stage);

/* Before a clone that makes a task with no TLS of its own: see threads/sharers.h. */
void fork_expect_sharer(struct thread *self);

/* For the child of a fork that nothing saw (threads/witness.h). */
void fork_catch_up(void);

#endif
