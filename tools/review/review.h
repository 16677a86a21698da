/* What the subcommands that show a leak report or a profile share: their options, and the steps
 * from a report to its output and an exit status. */
#ifndef GLEANER_REVIEW_REVIEW_H
#define GLEANER_REVIEW_REVIEW_H

#include "common/command.h"
#include "formats/format.h"
#include "profiles/profile.h"

extern const struct command_option review_options[];

/* Returns the value of an option that takes a whole number, or ends the command. */
int review_number(const char *option, const char *value, int most);

/* The status for leaks. It can be set before the options are read, as their default. */
extern int review_exit_code;
void review_choose_exit_code(int status); /* as an option does */

/* Call this after reading the options and before the functions below. It chooses the format, and
 * ends the command at once if the report could not be written later. */
void review_prepare(void);

/* Before that: puts another writer in the place of the text format. */
void review_replace_text(format_writer *writer);

/* Whether the process has errors or leaks that are neither suppressed nor known to the baseline. */
bool review_has_findings(struct process *process);

struct judgement {
    int status; /* to exit with */
    bool has_failed, has_leaks, has_errors;
};

/* Applies the selection, the suppressions and the baseline, writes the report, and frees it. With
 * `is_quiet`, a report that passes is not written. */
struct judgement review_finish(struct report *report, bool is_quiet);

/* For an answer that has one format only. Returns where it goes, or ends the command. */
const char *review_prepare_plain(void);

/* The same steps for a profile, or for the difference of two. Each ends the command on failure. */
void review_prepare_profile(void);
void review_show_profile(struct profile *profile);
void review_show_growth(const struct profile *before, const struct profile *after);

#endif
