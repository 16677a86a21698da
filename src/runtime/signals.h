/* What the wrappers and the raw calls share of the program's view of signals. These are for the
 * thread that `self` names, and for its signal handlers. */
#ifndef GLEANER_RUNTIME_SIGNALS_H
#define GLEANER_RUNTIME_SIGNALS_H

#include "runtime/calls.h"

/* Copies from an address of the program's that may be bad, which takes the handler of SIGSEGV. */
bool signals_copy(void *target, uintptr_t source, size_t size);

/* rt_sigprocmask. Either pointer may be NULL. Returns 0 or -errno. */
long signals_exchange_mask(struct thread *self, int how, const os_sigset *set, os_sigset *previous);

/* rt_sigtimedwait, which also takes a signal that was withheld. */
long signals_wait(const struct request *request);

/* Holds the value of a signal that is about to be queued. */
void signals_hold_value(struct thread *self, union sigval value);

#endif
