/* A report as people read it: the same leak in many processes is one finding. */
#ifndef GLEANER_FINDINGS_FINDINGS_H
#define GLEANER_FINDINGS_FINDINGS_H

#include "verdict.h"

/* The processes with one command line. */
struct sighting {
    const struct process *first, *last;
    size_t count;
    struct amount amount;
};

struct merged_leak {
    const struct leak *example; /* the one with the longest ring */
    struct amount own, indirect, total;
    GArray *holds;     /* of struct part, the biggest first */
    GArray *sightings; /* of struct sighting, the biggest first */
    size_t process_count;
};

struct merged_error {
    struct error error; /* the first, with the count of all */
    const struct process *first, *last;
    size_t process_count;
};

/* The processes that one option has left out. */
struct omission {
    const char *option;
    size_t count;
    GPtrArray *programs; /* their distinct names, in order */
};

/* Processes that have the same thing said of them. */
struct remark {
    const char *text;
    const struct process *first;
    size_t count;
};

struct findings {
    const struct report *report;
    GPtrArray *leaks;  /* of struct merged_leak, the biggest first, without the baseline's */
    GArray *errors;    /* of struct merged_error */
    GArray *points;    /* of struct point */
    GArray *left_out;  /* of struct omission */
    GArray *unchecked; /* of struct remark: one for each command and reason */
    GArray *notes;     /* of struct remark */
    const char *summary;
};

struct findings findings_gather(const struct report *report);
void findings_free(struct findings *findings);

bool findings_fail(const struct findings *findings);

/* Whether a lack of leaks would not be good news: some were reclaimed, or not all was checked. */
bool findings_leave_doubt(const struct findings *findings);

/* As in "40 bytes in 1 block lost directly, holding 360 bytes in 9 blocks". */
const char *findings_cause(const struct merged_leak *leak);

/* As in "2 times, in ./test (pid 7)". */
const char *findings_occurrence(const struct merged_error *error);

/* As in "by --only: cc, make (12 processes)". */
const char *findings_omission(const struct omission *omission, size_t most_names);

/* As in "pid 7" or "3 processes". */
const char *findings_who(const struct process *first, size_t count);

#endif
