/* Starts cycles and keeps the program in step with them.
 *
 * The marker is a thread that lives for one cycle. Between cycles the process has only its own
 * threads, and each marker starts with the credentials, namespaces and filters of the moment.
 * These are for the program's threads, while they hold none of our locks. */
#ifndef GLEANER_CYCLE_COLLECTOR_H
#define GLEANER_CYCLE_COLLECTOR_H

#include "cycle/cycle.h"

struct collector_settings {
    struct pacer_settings pacer;
    struct cycle_settings cycle;
    bool stress;

    /* Called by the marker with a line for each cycle; or NULL. */
    void (*log)(const struct text *line);
    bool log_needs_standard_error;

    /* Called once, by the thread that is about to start the first cycle; or NULL. */
    void (*before_first_cycle)(void);
};

void collector_init(const struct collector_settings *settings);

/* Comes before a slow allocation of about `bytes`: starts a cycle, or marks, sweeps or waits in
 * proportion. */
void collector_pace(struct thread *self, size_t bytes);

/* Returns after a whole cycle that began after the call, if one can run. */
void collector_collect(struct thread *self);

/* Between these the marker does not exist. The first waits for the cycle in progress. */
void collector_hold(struct thread *self);
void collector_release(void);

void collector_at_fork(enum fork_stage stage);

#endif
