/* The files that the library writes: the cycle log and the statistics. Each is open only while it
 * is written, so the program never finds a descriptor of ours. */
#ifndef GLEANER_RUNTIME_OUTPUT_H
#define GLEANER_RUNTIME_OUTPUT_H

#include "runtime/options.h"

/* Ties relative paths to the current directory, and reports a log that cannot be written. */
void output_init(struct options *options);

bool output_has_log(void);
bool output_logs_to_standard_error(void);

/* For the marker. */
void output_log(const struct text *line);

/* For any thread or signal handler, as the process ends. */
void output_statistics(void);

#endif
