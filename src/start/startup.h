/* Puts the parts together, once. malloc is called before any constructor, so every way into the
 * library starts here. Any thread or signal handler may call these. */
#ifndef GLEANER_START_STARTUP_H
#define GLEANER_START_STARTUP_H

#include "threads/thread.h"
#include "threads/witness.h"

struct thread *library_enter_slowly(void);

/* Returns the calling thread's record, or NULL when there is no memory for one. */
static inline struct thread *library_enter(void)
{
    struct thread *self = current_thread;
    return LIKELY(self && !witness_saw_fork()) ? self : library_enter_slowly();
}

/* The same, but NULL also for a task that shares a record with another: such a task's calls go
 * straight to the kernel. */
struct thread *library_enter_alone(void);

#endif
