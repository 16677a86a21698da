/* The statistics as JSON: docs/options.md lists the keys. */
#ifndef GLEANER_PROCESS_STATISTICS_H
#define GLEANER_PROCESS_STATISTICS_H

#include "base/text.h"

/* Enough for every bucket of pauses, and for paths of which each byte needs an escape. */
enum { STATISTICS_BYTES = 28 * 1024 };

/* For start-up. */
void statistics_init(void);

/* For the marker, with an empty text. */
void statistics_describe_running(struct text *json);

/* For a thread that is ending the process, perhaps in a handler. Writes the file, if one is wanted,
 * and reports a failure. */
void statistics_save(void);

/* In the child of a fork. */
void statistics_reset(void);

#endif
