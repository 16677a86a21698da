/* The subcommand that writes one leak report for a program and all that it starts. */
#ifndef GLEANER_LEAKS_LEAKS_H
#define GLEANER_LEAKS_LEAKS_H

#include "common/command.h"

extern const struct command leaks_command;

#endif
