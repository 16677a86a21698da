/* Gives free memory back to the kernel. For any of the program's threads. */
#ifndef GLEANER_ALLOC_ROOM_H
#define GLEANER_ALLOC_ROOM_H

#include "threads/thread.h"

/* Discards its pages. Returns whether there was any. */
bool trim_memory(struct thread *self);

/* Unmaps all the free memory that it can, for a program that has met one of the kernel's limits or
 * has just set one. It may wait for a cycle. Returns whether a call that failed may now succeed.
 * A signal handler may call it. */
bool give_back_memory(struct thread *self);

/* The same before mlockall, after which the heap grows in small steps. Not for signal handlers. */
void prepare_for_locking(struct thread *self);

/* Returns the slots in the thread's cache to their spans. */
void flush_cache(struct thread *self);

#endif
