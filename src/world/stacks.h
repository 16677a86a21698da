/* Which parts of the threads' stacks are dead. Their stale words would hide leaks. */
#ifndef GLEANER_WORLD_STACKS_H
#define GLEANER_WORLD_STACKS_H

#include "base/ranges.h"
#include "world/thread.h"

/* For the main thread. `tid_offset` is that of the tid in glibc's thread descriptor, or 0. */
void stacks_init(struct thread *self, size_t tid_offset);

/* For a new thread. If libc made the stack, it keeps it for reuse after the thread has ended. */
void stacks_note_own(struct thread *self, struct range stack, bool libc_made_it);

/* A coroutine's stack may lie inside the thread's own, above frames that are alive. */
static inline void stacks_note_switch(struct thread *self)
{
    self->stack = (struct range){0};
}

/* For the marker. Until the world is stopped, it counts all of a living thread's stack. */
void stacks_find_dead(struct ranges *dead, bool world_is_stopped);

#endif
