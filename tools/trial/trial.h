/* The subcommand that finds out whether it is safe to collect in a program. */
#ifndef GLEANER_TRIAL_TRIAL_H
#define GLEANER_TRIAL_TRIAL_H

#include "common/command.h"

extern const struct command trial_command;

#endif
