/* Which parts of the threads' stacks are dead. Their stale words would hide leaks. */
#ifndef GLEANER_ROOTS_STACKS_H
#define GLEANER_ROOTS_STACKS_H

#include "containers/ranges.h"
#include "threads/thread.h"

/* For the main thread. */
void stacks_init(struct thread *self);

/* For a new thread. If libc made the stack, it keeps it for reuse after the thread has ended. */
void stacks_note_own(struct thread *self, struct range stack, bool libc_made_it);

/* For a new thread whose stack libc has made: the bytes that were asked for, with the guard. */
void stacks_note_allotment(struct thread *self, size_t bytes);

/* A coroutine's stack may lie inside the thread's own, above frames that are alive. */
static inline void stacks_note_switch(struct thread *self, const ucontext_t *target)
{
    const uintptr_t start =
        self->stack.start ? self->stack.start : (uintptr_t)__builtin_frame_address(0);
    if (range_contains((struct range){start, self->stack.end}, (uintptr_t)target->uc_stack.ss_sp))
        self->stack = (struct range){0};
}

/* For any thread. Empty if it is not known. */
struct range stacks_whole(const struct thread *thread);

/* For a thread in a safe region: how far down it is using the stack that it was on. */
uintptr_t stacks_lowest_live_address(const struct thread *thread);

static inline void stacks_note_depth(struct thread *self)
{
    atomic_store_explicit(&self->stack_depth, (uintptr_t)__builtin_frame_address(0),
                          memory_order_relaxed);
}

/* For the marker, while the thread may be running: a guess, by the depth that it last noted. */
struct range stacks_probably_live(const struct thread *thread);

/* For the marker. Until the world is stopped, it counts all of a living thread's stack. After that
 * it also marks, so that nothing scans them, the blocks that were the TLS of finished threads. */
void stacks_find_dead(struct ranges *dead, bool world_is_stopped);

/* For a thread that is about to wait for a leak check: what lies below is dead. Zeros end that. */
void stacks_set_frontier(struct thread *self, struct frontier frontier);

void stacks_at_fork(enum fork_stage stage);

#endif
