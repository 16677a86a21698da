/* What the command says on standard error, and the strings that it builds.
 * The command is short-lived, so strings stay allocated until it exits or execs. */
#ifndef GLEANER_COMMAND_MESSAGE_H
#define GLEANER_COMMAND_MESSAGE_H

#include <stddef.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Prints "gleaner: MESSAGE" and exits. */
PRINTF_LIKE(2) _Noreturn void die(int status, const char *format, ...);
PRINTF_LIKE(1) void warning(const char *format, ...);

/* Exits with `status`, unless standard output could not be written. */
_Noreturn void finish(int status);

/* These end the command when memory runs out. */
PRINTF_LIKE(1) char *formatted(const char *format, ...);
void *allocate(size_t count, size_t size);

/* A copy with control characters spelt \xNN, for text that holds names which others chose. */
char *printable(const char *text);

#endif
