/* The subcommand that merges saved leak reports, and shows them in any format. */
#ifndef GLEANER_REPORT_REPORT_H
#define GLEANER_REPORT_REPORT_H

#include "common/command.h"

extern const struct command report_command;

#endif
