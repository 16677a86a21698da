/* Starts cycles and keeps the program in step with them. These are for the program's threads, while
 * they hold none of our locks. */
#ifndef GLEANER_COLLECTOR_COLLECTOR_H
#define GLEANER_COLLECTOR_COLLECTOR_H

#include "collector/marker.h"
#include "threads/thread.h"

/* For start-up, once the options are loaded and the policy is chosen. `service` may be NULL. */
void collector_init(const struct service *service);

/* For the marker, between cycles, once the adjustable options and the policy have changed. */
void collector_follow_options(void);

/* Comes before a slow allocation of about `bytes`: starts a cycle, or marks, sweeps or waits in
 * proportion. */
void collector_pace(struct thread *self, size_t bytes);

/* Starts a cycle for that realm, unless one for either is running. Returns false if it has been put
 * off, or cannot be had. */
bool collector_start(struct thread *self, enum realm realm);

/* As gleaner_step. */
bool collector_step(struct thread *self, size_t bytes);

/* Returns after a whole cycle that began after the call, if one can run. */
void collector_collect(struct thread *self);

/* The same on the program's own request, for which the policy may spare less. */
void collector_collect_all(struct thread *self);

/* Runs one on this thread, unless one is running or they are suspended. */
void collector_run_cycle_here(struct thread *self);

/* Does now what comes before each cycle, such as trying calls under seccomp. Returns false if a
 * cycle would have to be put off. */
bool collector_prepare(struct thread *self);

/* Starts the marker, if it has work while no cycle is due. */
void collector_start_serving(struct thread *self);

/* Between these the marker does not exist. The first waits for a cycle that is in progress or
 * queued (collector/gate.h). */
void collector_suspend(struct thread *self);
void collector_resume(void);

/* Starts a marker that stays, before mq_notify: see marker_share_descriptors. */
void collector_share_descriptors(struct thread *self);

void collector_at_fork(enum fork_stage stage);

#endif
