/* Lazy sweeping: after a round of marking, each span's white blocks become free before the span
 * supplies a slot, or when a sweeper comes by. Not for signal handlers. */
#ifndef GLEANER_HEAP_SWEEP_H
#define GLEANER_HEAP_SWEEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reclaimed {
    size_t blocks, bytes;
};

/* Condemns every white block. In the pause, once the slots in thread caches are marked. */
void sweep_begin(void);

bool sweep_is_pending(void);

/* Sweeps the next few spans, from any thread. Returns false when none were left to claim. */
bool sweep_step(void);

/* Returns once every span is swept. For one thread at a time. */
void sweep_finish(void);

/* Since the process began. */
struct reclaimed sweep_reclaimed(void);

/* For spans and large blocks: */
uint32_t sweep_epoch(void);
void sweep_count_reclaimed(size_t blocks, size_t bytes);

#endif
