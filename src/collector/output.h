/* The files that the library writes: the cycle log and the statistics. Each is open only while it
 * is written, so the program never finds a descriptor of ours. */
#ifndef GLEANER_COLLECTOR_OUTPUT_H
#define GLEANER_COLLECTOR_OUTPUT_H

#include "collector/stats.h"

/* For start-up, if there are options. Reports a log that cannot be written. */
void output_init(void);

bool output_logs_to_standard_error(void);

/* For the marker. */
void output_log(const struct cycle_record *record);

/* For any thread or signal handler, as the process ends. */
void output_statistics(void);

#endif
