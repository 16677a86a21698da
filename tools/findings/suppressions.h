/* Takes what suppressions hide out of a report, and the leaks of processes that are left out. */
#ifndef GLEANER_FINDINGS_SUPPRESSIONS_H
#define GLEANER_FINDINGS_SUPPRESSIONS_H

#include "model.h"

/* Adds a file's rules for all processes. A mistake in it ends the command. */
void suppressions_load(const char *path);

/* Gives one process a file of its own, and a note of any mistake in it, which calls the file
 * `name`. Returns false if it cannot be read. */
bool suppressions_adopt(struct process *process, const char *path, const char *name);

/* Whether the whole leak, or the error, will be taken out. */
bool suppressions_hide_leak(const struct process *process, const struct leak *leak);
bool suppressions_hide_error(const struct process *process, const struct error *error);

/* After selection_apply. Also counts what each rule has hidden. */
void suppressions_apply(struct report *report);

#endif
