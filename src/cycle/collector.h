/* Starts cycles and keeps the program in step with them.
 *
 * The marker is a thread that starts when a cycle is due, and ends after ten idle seconds or when
 * the program changes its credentials, namespaces or filters, which the next one then inherits.
 * These are for the program's threads, while they hold none of our locks. */
#ifndef GLEANER_CYCLE_COLLECTOR_H
#define GLEANER_CYCLE_COLLECTOR_H

#include "cycle/cycle.h"

struct collector_settings {
    struct pacer_settings pacer;
    struct cycle_settings cycle;
    enum purpose purpose; /* with PURPOSE_SUSPECT, growth starts no cycle */
    bool stress;
    unsigned markers; /* with none, each cycle runs on the thread that starts it */

    /* Called by the marker with a line for each cycle; or NULL. */
    void (*log)(const struct text *line);
    bool log_needs_standard_error;

    /* Called by a busy thread that is about to start a cycle. Returns false to put it off. */
    bool (*prepare_cycle)(void);

    /* If these are set the marker stays, and between cycles serves whoever is calling. */
    bool (*has_caller)(void);
    void (*serve)(void);
};

void collector_init(const struct collector_settings *settings);

/* Comes before a slow allocation of about `bytes`: starts a cycle, or marks, sweeps or waits in
 * proportion. */
void collector_pace(struct thread *self, size_t bytes);

/* As gleaner_step. */
bool collector_step(struct thread *self, size_t bytes);

/* Returns after a whole cycle that began after the call, if one can run. */
void collector_collect(struct thread *self);

/* Calls prepare_cycle now, and returns its answer. */
bool collector_prepare(struct thread *self);

/* Starts the marker, if it is to serve callers. */
void collector_start_serving(struct thread *self);

/* For the marker while it serves, or for an errand. Returns NULL, or why the cycle was given up. */
const char *collector_run_cycle(enum barrier_kind barrier, enum purpose purpose);
enum purpose collector_purpose(void);

/* Between these the marker does not exist. The first waits for a cycle that is in progress or
 * queued (cycle/holds.h). */
void collector_hold(struct thread *self);
void collector_release(void);

/* A new marker closes its copies of the program's descriptors, which would cancel an mq_notify. So
 * this starts one that stays, and any later one uses the program's table. */
void collector_share_descriptors(struct thread *self);

void collector_at_fork(enum fork_stage stage);

#endif
