/* What the commands that show a report share: their options, and the way from leaks to a verdict.
 */
#ifndef GLEANER_LEAKS_REVIEW_H
#define GLEANER_LEAKS_REVIEW_H

#include "command/command.h"
#include "model.h"

enum { EXIT_LEAKS = 23 };

extern const struct command_option review_options[];

/* Returns the value of an option that takes a whole number, or ends the command. */
int review_number(const char *option, const char *value, int most);

/* The status for leaks. It can be set before the options are read, as their default. */
extern int review_exit_code;

/* After the options: ends the command now if the report could not be written later. */
void review_prepare(void);

/* Whether the process has leaks that are neither suppressed nor known to the baseline. */
bool review_has_leaks(struct process *process);

/* Applies the suppressions and the baseline, writes the report, and returns the exit status.
 * With `quiet`, a report with no leak and no unchecked process is not written. */
int review_finish(struct report *report, bool quiet);

#endif
