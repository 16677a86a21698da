/* The subcommand that sends a request to a running program. */
#ifndef GLEANER_CTL_CTL_H
#define GLEANER_CTL_CTL_H

#include "common/command.h"

extern const struct command ctl_command;

#endif
