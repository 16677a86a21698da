/* Who holds the allocation lock during a pause of the guests' cycles, and runs the program's code
 * in it.
 *
 * The marker is no thread of libc's, and can run none of that code. So if there are mark procedures
 * or callbacks, it asks for a *host*: the next of the program's threads to allocate, or one that
 * waits for the cycle. That thread takes the lock, enters a safe region, and does the marker's
 * *errands* until the pause is over. Otherwise the marker takes the lock itself. */
#ifndef GLEANER_GC_HOST_H
#define GLEANER_GC_HOST_H

#include "collector/guest.h"

/* For the program's threads. The first does nothing unless a host is wanted. The second also waits,
 * for at most that long, until a cycle has ended since `news` was read. */
void host_volunteer(struct thread *self);
uint32_t host_news(void);
void host_wait(struct thread *self, uint32_t news, uint64_t nanoseconds);

/* For any thread, from now on: there may be procedural guests. */
void host_expect_errands(void);
bool host_expects_errands(void);

/* For any thread: whether the last cycle was given up for want of a host, or of the lock. */
bool host_was_lacking(void);

/* The rest are for whoever runs the cycle. */

void host_begin_cycle(void);
void host_end_cycle(void);

/* As enter_pause, note_step and leave_pause of struct guest. */
const char *host_engage(uint64_t *since);
void host_note_step(enum pause_step step);
void host_dismiss(void);

/* With the world stopped: NULL, or why this pause cannot go on after all. */
const char *host_objection(void);

/* With the world stopped, and no objection. It returns when the errand has. */
void host_run(void (*errand)(void *data), void *data);

/* In the pause that ends a cycle. */
void host_note_collection(void);

/* In the child of a fork. */
void host_reset(void);

#endif
