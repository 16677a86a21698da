/* Hides the handshake's signal from a system call that no wrapper covers. */
#ifndef GLEANER_DELIVERY_RESTART_H
#define GLEANER_DELIVERY_RESTART_H

#include "threads/thread.h"

/* For that signal's handler. If it interrupted a call or made one return a short count, the call
 * goes on as a trapped one: in a safe region, so that this happens to it only once. */
void restart_call(struct thread *self, ucontext_t *context);

#endif
