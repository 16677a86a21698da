/* The policy of the guests' cycles, and what else the collector asks of them (collector/guest.h).
 */
#ifndef GLEANER_GC_FINALIZING_H
#define GLEANER_GC_FINALIZING_H

#include "collector/guest.h"
#include "gc/blocks.h"

extern const struct guest guest_of_libgc;

/* For any thread: how things stood at the end of the last cycle. */
struct history {
    struct turnover turnover;
    size_t reclaimed, reclaimed_before;
    uint64_t nanoseconds; /* of all cycles */
};
struct history finalizing_history(void);

#endif
