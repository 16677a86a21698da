/* Runs the program's signal handlers as the kernel would have: on the stack that it asked for,
 * under the mask that it asked for, and outside any safe region. For the entry point only. */
#ifndef GLEANER_DELIVERY_HANDLER_H
#define GLEANER_DELIVERY_HANDLER_H

#include "threads/thread.h"

/* Whether the kernel raised the signal for the instruction that the thread was executing. */
bool signal_is_fault(const siginfo_t *info);

/* Acts on the signal in the frame of `context`, which arrived while the program blocked `mask`.
 * If the program has a handler this ends ours, and does not return. */
void handler_run(struct thread *self, ucontext_t *context, os_sigset mask);

/* For a task that has no record of its own. */
void handler_run_directly(int number, siginfo_t *info, ucontext_t *context);

/* Makes the signal end the process, as it would with no handler, when ours returns. */
void handler_take_default(const siginfo_t *info);

#endif
