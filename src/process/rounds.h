/* A trial's rounds: when a cycle is run, and the snapshots that go to the command.
 *
 * A thread that allocates runs the cycle itself. Pages are open for a moment as each begins, and so
 * at least that thread cannot use a lost block unseen. */
#ifndef GLEANER_PROCESS_ROUNDS_H
#define GLEANER_PROCESS_ROUNDS_H

#include "leaks/record.h"
#include "threads/thread.h"

/* These three are for a thread that is about to allocate, to start a program, or to exec. `self`
 * may be NULL, and so may the parts of a command. */
void rounds_run_if_due(struct thread *self);
void rounds_note_command(struct thread *self, const char *path, char *const *arguments,
                         char *const *environment);
void rounds_prepare_for_exec(struct thread *self);

/* For the errand that ends the process. */
void rounds_finish(bool may_run_cycles, int signal);

/* In the child of a fork. */
void rounds_reset(void);

#endif
