/* A thread's alternate stack as the program sees it. The kernel knows only our own.
 * These are for the thread that `self` names, and for its signal handlers. */
#ifndef GLEANER_WORLD_ALTERNATE_H
#define GLEANER_WORLD_ALTERNATE_H

#include "world/thread.h"

bool alternate_stack_holds(const struct thread *self, uintptr_t stack_pointer);
stack_t alternate_stack_describe(const struct thread *self, uintptr_t stack_pointer);

/* sigaltstack, for a caller at `stack_pointer`. Returns 0 or -errno. */
long alternate_stack_exchange(struct thread *self, const stack_t *stack, stack_t *previous,
                              uintptr_t stack_pointer);

#endif
