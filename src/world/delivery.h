/* The one entry point of every signal: it takes the collector's own, and decides when the
 * program's may be delivered. */
#ifndef GLEANER_WORLD_DELIVERY_H
#define GLEANER_WORLD_DELIVERY_H

#include "world/thread.h"

void signal_entry(int number, siginfo_t *info, void *context);

/* Makes a call on behalf of `context`, which has just executed its instruction. Returns its result,
 * or CALL_NOT_MADE if the context is to execute the instruction again. */
long signal_make_call(struct thread *self, const struct system_call *call, ucontext_t *context);

/* A region_body that makes a trapped call from the handler, under the signal mask of the context
 * in `data`. A signal of the program's ends the call as it would have, and is delivered when the
 * handler ends. Returns CALL_NOT_MADE if the call is to be made again after that. */
long signal_perform_trapped(const struct system_call *call, void *data);

/* Makes the calling thread answer a handshake as soon as it has that signal unblocked. */
void signal_queue_handshake(void);

#endif
