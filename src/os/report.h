/* Messages to the user. They bypass stdio, so any thread or signal handler may send them. */
#ifndef GLEANER_OS_REPORT_H
#define GLEANER_OS_REPORT_H

#include <stdbool.h>

#include "base/text.h"

/* Writes all of a text. Returns 0 or -errno. Whatever the descriptor is, the program gets no signal
 * for it and loses none. Under a seccomp filter that lets no signal be blocked, it writes nothing.
 */
long report_write(int descriptor, const struct text *text);

/* Writes "gleaner: MESSAGE" as a line on standard error. */
void report(const char *message);

/* Reports "cannot ACTION (CAUSE): PATH" for a result of -errno. */
void report_file_error(const char *action, long result, const char *path);

/* Reports, and ends the process with SIGABRT whatever its handlers are. */
_Noreturn void report_fatal(const char *message);

#endif
