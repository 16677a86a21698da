/* A thread's alternate stack as the program sees it. The kernel knows only our own.
 * `own` is that of the calling thread, which is busy or in a handler of ours if it changes it. */
#ifndef GLEANER_SIGNALS_ALTERNATE_H
#define GLEANER_SIGNALS_ALTERNATE_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

bool alternate_stack_holds(const stack_t *own, uintptr_t stack_pointer);
stack_t alternate_stack_describe(const stack_t *own, uintptr_t stack_pointer);

/* sigaltstack, for a caller at `stack_pointer`. Returns 0 or -errno. */
long alternate_stack_exchange(stack_t *own, const stack_t *stack, stack_t *previous,
                              uintptr_t stack_pointer);

/* For a stack that the program has given the kernel behind our back. */
void alternate_stack_adopt(stack_t *own, stack_t found);

/* For a handler of the program's that is about to run: what its context is to say of the stack. */
stack_t alternate_stack_enter_handler(stack_t *own, uintptr_t stack_pointer);

#endif
