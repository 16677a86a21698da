/* What a process leaves behind besides a leak check: its statistics and its profile. */
#ifndef GLEANER_PROCESS_ENDING_H
#define GLEANER_PROCESS_ENDING_H

#include "threads/thread.h"

/* For the library's constructor: has fatal signals lead here too, if there is anything to leave. */
void ending_prepare(void);

/* For a thread that is ending the process, by that signal or else 0. `self` may be NULL. */
void ending_write(struct thread *self, int signal);

/* In the child of a fork. */
void ending_reset(void);

#endif
