/* Reads a subcommand's options: --help, its own, and the library's. */
#ifndef GLEANER_COMMON_ARGUMENTS_H
#define GLEANER_COMMON_ARGUMENTS_H

#include <sys/types.h>

#include "command.h"
#include "settings.h"

/* Adds the library's options to `settings`, and returns the operands, which end in NULL. Options
 * stop at the first operand or at "--". Exits after --help, and at a bad option.
 * A subcommand that starts no program passes NULL: it has none of the library's options, and its
 * own may follow operands. */
char **arguments_parse(const struct command *command, int argc, char **argv,
                       struct settings *settings);

/* Returns the pid that an argument gives, or rejects it. */
pid_t arguments_pid(const struct command *command, const char *text);

/* Exits with the problem, and says where to find help. */
_Noreturn void arguments_reject(const struct command *command, const char *problem);

#endif
