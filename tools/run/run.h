/* The subcommand that runs a program under the collector. */
#ifndef GLEANER_RUN_RUN_H
#define GLEANER_RUN_RUN_H

#include "common/command.h"

extern const struct command run_command;

#endif
