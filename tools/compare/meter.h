/* Runs the program once, measures its whole process tree, and ends what is left of it. The meter
 * runs in a process of its own, so that all its descendants belong to the program. */
#ifndef GLEANER_COMPARE_METER_H
#define GLEANER_COMPARE_METER_H

#include <signal.h>
#include <stdint.h>

#include "roll.h"
#include "streams.h"

enum { MOST_SAMPLES = 256 };

/* The signals that a meter obeys. The second gives a server its `stop_timeout` to end. */
enum { METER_INTERRUPT = SIGTERM, METER_STOP_SERVER = SIGUSR1 };

/* From best to worst. */
enum ending {
    ENDING_OK,
    ENDING_FAILED, /* an exit status other than 0 */
    ENDING_CRASHED,
    ENDING_SERVER_DIED, /* this and the next are verdicts on a server and its client together */
    ENDING_NOT_READY,
    ENDING_TIMEOUT,
    ENDING_TOO_MUCH_OUTPUT,
    ENDING_INTERRUPTED,
};

struct sample {
    double seconds;
    uint64_t bytes;
};

/* A measurement lies in shared memory, where the measuring process writes it for the command to
 * read. */
struct measurement {
    int exec_error; /* an errno value */
    enum ending ending;
    int code; /* the exit status, or the signal of a crash */
    double started_at, seconds, cpu_seconds;
    double sampled_seconds; /* the time that the samples span, which for a server is its life */
    uint64_t peak_bytes, largest_process_bytes;
    size_t left_running;
    bool was_stopped; /* a server was still there when it was to be stopped */
    bool was_killed;  /* some process outlasted SIGTERM */
    struct attendance attendance;
    size_t sample_count;
    struct sample samples[MOST_SAMPLES]; /* each is the highest of its stretch of time */
};

struct job {
    const char *path;
    char **arguments;
    double timeout; /* in seconds; 0 for none */
    struct input input;
    const struct output *output, *errors;
    sigset_t mask;       /* for the program */
    const char *library; /* that its processes should have, or NULL */

    /* A server runs until it is stopped. Its first process may exit with 0 and leave a daemon. */
    bool is_server;
    double stop_timeout; /* in seconds, from SIGTERM to SIGKILL */
};

/* Returns zeroed memory that this process shares with its forks, or exits. */
void *meter_share(size_t size);

/* The caller must have blocked SIGCHLD and the signals that a meter obeys. */
void meter_run(const struct job *job, struct measurement *measurement);

/* The clock of `started_at`, in seconds. */
double meter_now(void);

#endif
