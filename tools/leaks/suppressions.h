/* Takes the leaks that suppressions hide out of a report. */
#ifndef GLEANER_LEAKS_SUPPRESSIONS_H
#define GLEANER_LEAKS_SUPPRESSIONS_H

#include "model.h"

/* Adds a file's rules for all processes. A mistake in it ends the command. */
void suppressions_load(const char *path);

/* Loads the file that LSAN_OPTIONS names, if any. */
void suppressions_load_from_environment(void);

/* Whether the files' rules or the process's own hide the whole leak. */
bool suppressions_hide(const struct process *process, const struct leak *leak);

/* Also counts what each rule has hidden. */
void suppressions_apply(struct report *report);

#endif
