/* Messages to the user. They bypass stdio, so any thread or signal handler may send them. */
#ifndef GLEANER_BASE_REPORT_H
#define GLEANER_BASE_REPORT_H

#include <stdbool.h>

#include "base/text.h"

/* Writes all of a text. Returns 0 or -errno. It never raises SIGPIPE. */
long report_write(int descriptor, const struct text *text);

/* Writes "gleaner: MESSAGE" as a line on standard error. */
void report(const char *message);

/* Reports, and ends the process with SIGABRT whatever its handlers are. */
_Noreturn void report_fatal(const char *message);

#endif
