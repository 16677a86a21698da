/* The log. Unless it says otherwise, each is for whoever runs the cycles, or for start-up. */
#ifndef GLEANER_OUTPUT_LOG_H
#define GLEANER_OUTPUT_LOG_H

#include <stdbool.h>

#include "base/text.h"

/* Whether a log could go there: a path or LOG_TO_STANDARD_ERROR. Returns 0 or -errno. */
long log_try(const char *destination);

/* Sends it there from now on, or nowhere if that is empty. The string must last. */
void log_direct(const char *destination);

/* For any thread. The second says whether a marker would need a scribe (threads/scribe.h). */
bool log_is_on(void);
bool log_needs_scribe(void);

/* Adds the field with the time of day. */
void log_stamp(struct text *line);

/* The first needs a log. The second goes to standard error if there is none. */
void log_write(const struct text *line);
void log_warn(const struct text *line);

/* For any thread: the lines that could not be written. */
size_t log_count_lost_lines(void);

/* In the child of a fork, which counts for itself. */
void log_reset(void);

#endif
