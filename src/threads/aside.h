/* Keeps deep work off the program's stacks. A coroutine may have a page of stack and no guard, and
 * its author allowed only for what glibc takes. */
#ifndef GLEANER_THREADS_ASIDE_H
#define GLEANER_THREADS_ASIDE_H

#include "threads/thread.h"

/* Calls `body` on a stack of the collector's, which has tens of kilobytes and is not a root. No
 * handler of the program's may run meanwhile, so the thread is busy or has blocked its signals.
 * `self` is the caller's record, or NULL if it has none. */
void aside_run(const struct thread *self, void (*body)(void *data), void *data);

#endif
