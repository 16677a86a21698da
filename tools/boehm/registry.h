/* Starts the collector, and tells it of each thread that the program starts. */
#ifndef GLEANER_BOEHM_REGISTRY_H
#define GLEANER_BOEHM_REGISTRY_H

#include <stdbool.h>

enum standing {
    STANDING_STRANGER,     /* not registered: started by glibc or libgc, or past its destructors */
    STANDING_REGISTERED,   /* may call libgc */
    STANDING_OWES_MARKERS, /* the same, once it has started the marker threads */
    STANDING_INSIDE,       /* libgc is calling libc, and may hold its own lock */
};

extern _Thread_local enum standing standing __attribute__((tls_model("initial-exec")));

/* For any thread that is not in a signal handler. Starts what is yet to be started, and returns
 * whether the thread may call libgc. */
bool registry_settle(void);

/* For a thread that has collected, under libgc's lock. Markers cannot be started there, so the
 * thread's next allocation does it. A process that never collects never pays for them. */
void registry_want_markers(void);

#endif
