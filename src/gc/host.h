/* Who holds the allocation lock during a pause of the guests' cycles, and runs the program's code
 * in it.
 *
 * libgc collects only while a thread is inside one of its calls, and a program with one thread may
 * rely on that. Nor is the marker a thread of libc's, on which mark procedures and callbacks could
 * run. So it asks for a *host*: the next of the program's threads to allocate, or one that waits
 * for the cycle. That thread takes the lock, enters a safe region, and does the marker's *errands*
 * until the pause is over. */
#ifndef GLEANER_GC_HOST_H
#define GLEANER_GC_HOST_H

#include "collector/guest.h"

/* For the program's threads. The first does nothing unless a host is wanted. The second also waits,
 * for at most that long, until a cycle has ended since `news` was read. */
void host_volunteer(struct thread *self);
uint32_t host_news(void);
void host_wait(struct thread *self, uint32_t news, uint64_t nanoseconds);

/* Around any callback that libgc would make with the lock. Neither a signal's handler nor
 * cancellation can then take the thread away while it has that. */
struct shelter {
    os_sigset blocked;
    int cancel_state;
};
struct shelter host_take_shelter(struct thread *self);
void host_leave_shelter(struct shelter shelter);

/* The rest are for whoever runs the cycle. */

void host_begin_cycle(void);
void host_end_cycle(void);

/* Whether this cycle has been given up for want of a host. */
bool host_was_lacking(void);

/* As enter_pause, note_step and leave_pause of struct guest. */
const char *host_engage(uint64_t *since);
void host_note_step(enum pause_step step);
void host_dismiss(void);

/* Between those. It returns when the errand has. */
void host_run(void (*errand)(void *data), void *data);

/* In the pause that ends a cycle. */
void host_note_collection(void);

/* In the child of a fork. */
void host_reset(void);

#endif
