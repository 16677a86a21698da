/* What a collector did in one run, from the files that the run's processes left. */
#ifndef GLEANER_COMPARE_COLLECTION_H
#define GLEANER_COMPARE_COLLECTION_H

#include <stdbool.h>

#include "histogram.h"

struct collection {
    bool known;
    uint64_t cycles;
    struct histogram pauses;
    /* These are set for Gleaner only. If processes differ, they come from one that had to fall back
     * to another barrier. */
    const char *barrier, *barrier_reason;
};

/* Returns the path of an empty log for the Boehm shim. */
const char *collection_make_boehm_log(const char *directory);

/* Reads Boehm's log or Gleaner's statistics, and leaves the directory empty. */
struct collection collection_take(const char *directory);

#endif
