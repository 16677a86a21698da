/* The subcommand that measures a program under several allocators. */
#ifndef GLEANER_COMPARE_COMPARE_H
#define GLEANER_COMPARE_COMPARE_H

#include "common/command.h"

extern const struct command compare_command;

#endif
