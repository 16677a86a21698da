/* Which processes' leaks count. With none of these options, all do. */
#ifndef GLEANER_FINDINGS_SELECTION_H
#define GLEANER_FINDINGS_SELECTION_H

#include "model.h"

/* A pattern is for the first word of a command, or its last part. */
void selection_only(const char *pattern);
void selection_skip(const char *pattern);

enum circle {
    CIRCLE_ALL,
    CIRCLE_PROJECT,           /* all but the system's programs */
    CIRCLE_FIRST_AND_PROJECT, /* and the program that was started, wherever it is */
    CIRCLE_FIRST,
};

/* `option` is what the report gives as the reason. */
void selection_narrow(enum circle circle, const char *option);

/* Returns the option that leaves the process out, or NULL. */
const char *selection_reason(const struct process *process);

/* Sets `left_out` in the processes, and adds a gap for each option that chose nothing. */
void selection_apply(struct report *report);

#endif
