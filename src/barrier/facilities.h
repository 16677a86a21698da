/* What the collector may still use in this process. It only ever steps down: from mprotect to uffd,
 * to marking in the pause, to not collecting. Any thread or signal handler may call these, and a
 * cycle takes the change into account before it reclaims anything. */
#ifndef GLEANER_BARRIER_FACILITIES_H
#define GLEANER_BARRIER_FACILITIES_H

#include "barrier/barrier.h"

enum facility {
    FACILITY_MPROTECT = 1 << BARRIER_MPROTECT,
    FACILITY_UFFD = 1 << BARRIER_UFFD,
    FACILITY_COLLECTION = 1 << BARRIER_NONE,
    FACILITY_WATCH = FACILITY_COLLECTION << 2, /* of large roots */
    FACILITY_USERFAULT = FACILITY_UFFD | FACILITY_WATCH,
};

#define FACILITY_REASON_ASYNCHRONOUS \
    "the kernel writes to the heap asynchronously (io_uring or AIO)"
#define FACILITY_REASON_OWN_USERFAULT "the program has a userfaultfd of its own"
#define FACILITY_REASON_UNSEEN_RING "an io_uring or AIO context takes requests that cannot be seen"

void facilities_init(enum barrier_kind wanted, bool collect);

/* `reason` is a constant string, for the statistics. */
void facilities_lose(unsigned facilities, const char *reason);

/* Without a marker thread a cycle runs on the program's, with no barrier. This alone can mend. */
void facilities_note_marker(bool started);

bool facilities_have(enum facility facility);
enum barrier_kind facilities_barrier(void);

/* Why the barrier is not the one that was wanted, or why nothing is collected; or "". */
const char *facilities_reason(void);

#endif
