/* Whether a run passes, point by point. The exit status and every format for a harness follow from
 * this one list, and so agree. */
#ifndef GLEANER_FINDINGS_VERDICT_H
#define GLEANER_FINDINGS_VERDICT_H

#include "model.h"

/* There is one for each process, each run that failed, and each gap. */
struct point {
    const char *name;
    const struct process *process; /* or NULL */
    const char *failure;           /* or NULL */
    const char *excuse;            /* why it is skipped, or NULL */
    bool has_findings;             /* that fail it; otherwise something was not checked */
};

/* An array of struct point. */
GArray *verdict_points(const struct report *report);

/* The first that has failed, or NULL. */
const struct point *verdict_first_failure(const GArray *points);

/* `status` is for a failure. With `heeds_wishes`, a process may have asked for another. */
int verdict_status(const GArray *points, int status, bool heeds_wishes);

#endif
