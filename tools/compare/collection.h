/* What a collector did in one run, from the files that its processes left in the scratch
 * directory. */
#ifndef GLEANER_COMPARE_COLLECTION_H
#define GLEANER_COMPARE_COLLECTION_H

#include <stdbool.h>
#include <sys/types.h>

#include "histogram.h"

struct collection {
    bool known;
    uint64_t cycles;
    struct histogram pauses;
    /* These are set for Gleaner only. If processes differ, they come from one that had to fall back
     * to another barrier. */
    const char *barrier, *barrier_reason;
};

/* Returns the path of an empty log for libgc's pauses. */
const char *collection_make_boehm_log(void);

/* Returns the value for Gleaner's option `stats`. */
const char *collection_statistics_pattern(void);

bool collection_has_statistics(pid_t pid);

/* Reads Boehm's log or Gleaner's statistics. */
struct collection collection_read(void);

#endif
