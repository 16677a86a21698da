/* Saves the sites that may be reclaimed, in the format that docs/trial.md describes. */
#ifndef GLEANER_TRIAL_PLAN_H
#define GLEANER_TRIAL_PLAN_H

#include "results.h"

struct saved_plan {
    const char *path; /* NULL if none was written */
    size_t sites;
    size_t omitted; /* the sites for which there was no room */
};

/* Writes the sites that lost blocks, were watched and were never used. Warns if that fails, or if
 * some do not fit. */
struct saved_plan plan_save(const char *path, const struct results *results);

#endif
