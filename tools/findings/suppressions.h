/* Takes the leaks that suppressions hide out of a report. */
#ifndef GLEANER_FINDINGS_SUPPRESSIONS_H
#define GLEANER_FINDINGS_SUPPRESSIONS_H

#include "model.h"

/* Adds a file's rules for all processes. A mistake in it ends the command. */
void suppressions_load(const char *path);

/* Hides the leaks of every program that matches none of the patterns given here, and of those that
 * match one given to suppressions_skip. A pattern is for the whole name or its last part. */
void suppressions_only(const char *pattern);
void suppressions_skip(const char *pattern);

/* Loads the file that LSAN_OPTIONS names, if any. */
void suppressions_load_from_environment(void);

/* Gives a process with leaks the file that its own LSAN_OPTIONS names, as when a suite sets that
 * for its tests. `pid` must still be alive. A mistake in the file becomes a note. */
void suppressions_adopt(struct process *process, int pid);

/* Whether the files' rules or the process's own hide the whole leak. */
bool suppressions_hide(const struct process *process, const struct leak *leak);

/* Also counts what each rule has hidden. */
void suppressions_apply(struct report *report);

#endif
