/* Work that a thread of the program waits for, and that needs the marker's place: a thread with its
 * own stack and descriptors, while no other cycle can run. Errands take turns. */
#ifndef GLEANER_COLLECTOR_ERRAND_H
#define GLEANER_COLLECTOR_ERRAND_H

#include "threads/thread.h"

struct errand {
    void (*body)(bool may_run_cycles, void *data);
    void *data;
    int error_descriptor; /* as for worker_start */
};

/* For a thread that is not busy. It runs the body itself if no thread can be started. */
void errand_run(struct thread *self, const struct errand *errand, bool may_start_thread);

/* In the child of a fork. */
void errand_reset(void);

#endif
