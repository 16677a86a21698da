/* A comparison: what was asked for, each run, and what the runs of each allocator come to. */
#ifndef GLEANER_COMPARE_COMPARISON_H
#define GLEANER_COMPARE_COMPARISON_H

#include "collection.h"
#include "contender.h"
#include "meter.h"

#define MOST_RUNS 1000

struct run {
    struct measurement *measurement;
    struct collection collection;
    struct output output, errors;
};

struct spread {
    double minimum, median, maximum;
};

enum likeness { LIKENESS_UNKNOWN, LIKENESS_SAME, LIKENESS_DIFFERENT };

struct result {
    const struct contender *contender;
    struct run *runs;
    size_t run_count;

    /* The rest is set by comparison_summarize. */
    const struct run *worst;   /* by its ending */
    size_t worst_count;        /* of runs that ended in that way */
    const struct run *typical; /* the median by time */
    enum likeness output, errors;
    size_t left_running; /* the most in one run */
    struct spread seconds, cpu_seconds, peak_bytes, largest_process_bytes;
    struct collection collection; /* its pauses are those of all runs */
    struct spread cycles, longest_pause;
};

struct comparison {
    struct job job;
    struct settings settings;
    size_t rounds;
    const char *kept_directory; /* or NULL */
    struct result results[MOST_CONTENDERS];
    size_t result_count;
    const struct result *reference; /* glibc's, or else the first */
    int interruption;               /* the signal that ended it early, or 0 */
};

/* Runs every allocator once in each round. */
void comparison_run(struct comparison *comparison);

/* Fills in the rest of each result, which must have at least one run. */
void comparison_summarize(struct comparison *comparison);

/* Returns whether the program exited by itself, with any status. */
static inline bool run_exited(const struct run *run)
{
    return run->measurement->ending <= ENDING_FAILED;
}

#endif
