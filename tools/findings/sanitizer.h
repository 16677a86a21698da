/* LSAN_OPTIONS and __lsan_default_options, of which the former has the last word. */
#ifndef GLEANER_FINDINGS_SANITIZER_H
#define GLEANER_FINDINGS_SANITIZER_H

#include "model.h"

/* Loads the suppressions that the command's own LSAN_OPTIONS names, for all processes. `program` is
 * the path of the one that it will run, or NULL. A mistake ends the command. */
void sanitizer_load_own(const char *program);

/* A relative path may be meant for the directory or the executable of a process that is yet to
 * start. Returns it if none has found it so far, and otherwise NULL. */
const char *sanitizer_missing_file(void);

/* Gives a process with findings what its own options ask for, as when a suite sets them for its
 * tests. `pid` must still be alive; with 0, the command has inherited its environment and
 * directory. A mistake becomes a note. The second takes the suppressions alone. */
void sanitizer_adopt(struct process *process, int pid);
void sanitizer_adopt_suppressions(struct process *process, int pid);

#endif
