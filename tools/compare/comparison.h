/* A comparison: what was asked for, each run, and what the runs of each allocator come to. */
#ifndef GLEANER_COMPARE_COMPARISON_H
#define GLEANER_COMPARE_COMPARISON_H

#include "collection.h"
#include "contender.h"
#include "meter.h"

#define MOST_RUNS 1000

/* What a run of a server has beyond a program's. */
struct server_run {
    enum ending ending; /* the server's own; ENDING_OK if it ran until it was stopped */
    int code;
    double ready_seconds;  /* NAN if it never got ready */
    const char *poll_said; /* the last line that --ready printed */
    struct output output, errors;
};

/* With a server, the output and the measurement's time and code are the client's. The time is NAN
 * if the client did not run to its end because of the server. */
struct run {
    struct measurement *measurement;
    struct collection collection;
    struct output output, errors;
    struct server_run server;
};

/* All three are NAN if the figure is unknown. */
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

/* The commands that make the program a server, or NULL; and the limits, in seconds. */
struct service {
    const char *ready, *client;
    double ready_timeout, stop_timeout;
};

struct comparison {
    struct job job;
    struct service service;
    enum ground ground;
    struct settings settings;
    size_t rounds;
    const char *kept_directory; /* or NULL */
    struct result results[MOST_CONTENDERS];
    size_t result_count;
    const struct result *reference; /* glibc's, or else the first */
    int interruption;               /* the signal that ended it early, or 0 */
    const char *obstacle;           /* the problem that ended it early, or NULL */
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

static inline bool comparison_has_server(const struct comparison *comparison)
{
    return comparison->service.client != NULL;
}

/* Returns how many of the run's processes should have left Gleaner's statistics, and did not. A
 * program answers only for those that it left running: it may kill its own children as it likes. */
static inline size_t run_silent_processes(const struct comparison *comparison,
                                          const struct run *run)
{
    const struct attendance *attendance = &run->measurement->attendance;
    return comparison_has_server(comparison) ? attendance->silent : attendance->silent_at_last;
}

#endif
