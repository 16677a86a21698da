/* Puts the parts together, once. malloc is called before any constructor, so every way into the
 * library starts here. Any thread or signal handler may call these. */
#ifndef GLEANER_RUNTIME_STARTUP_H
#define GLEANER_RUNTIME_STARTUP_H

#include "runtime/fork.h"
#include "runtime/options.h"

/* Constant once a thread has entered. */
extern struct options options;

static inline bool runtime_may_hunt_leaks(void)
{
    return options.leaks || options.control;
}

struct thread *runtime_enter_slowly(void);

/* Returns the calling thread's record, or NULL when there is no memory for one. */
static inline struct thread *runtime_enter(void)
{
    struct thread *self = current_thread;
    return LIKELY(self && !fork_went_unseen()) ? self : runtime_enter_slowly();
}

/* The same, but NULL also for a task that shares a record with another: such a task's calls go
 * straight to the kernel. */
struct thread *runtime_enter_alone(void);

#endif
