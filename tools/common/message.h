/* What the command says on standard error, and how it exits. */
#ifndef GLEANER_COMMON_MESSAGE_H
#define GLEANER_COMMON_MESSAGE_H

#include <glib.h>

/* Prints "gleaner: MESSAGE" and exits. */
G_GNUC_PRINTF(2, 3) _Noreturn void die(int status, const char *format, ...);

/* Prints "gleaner: warning: MESSAGE". */
G_GNUC_PRINTF(1, 2) void warning(const char *format, ...);

/* Exits with `status`, unless standard output could not be written. */
_Noreturn void finish(int status);

/* Returns a copy with control characters spelt \xNN, so that a name which somebody else chose
 * cannot steer the terminal. The caller may g_free it. */
char *printable(const char *text);

#endif
