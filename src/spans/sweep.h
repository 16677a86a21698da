/* Lazy sweeping: after a round of marking, each span's white blocks become free before the span
 * supplies a slot, or when a sweeper comes by. Not for signal handlers. */
#ifndef GLEANER_SPANS_SWEEP_H
#define GLEANER_SPANS_SWEEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "heap/realms.h"

struct reclaimed {
    size_t blocks, bytes;
};

enum sweep_kind {
    SWEEP_WHITE,          /* frees every white block */
    SWEEP_SUSPECTING,     /* frees nothing: white blocks become suspects, and others cease to be */
    SWEEP_WHITE_SUSPECTS, /* frees the suspects that are still white */
};

/* In the pause, once the slots in thread caches are marked. The last kind needs no pause, since no
 * new block is a suspect. */
void sweep_begin(enum sweep_kind kind);
void sweep_begin_white(void);

bool sweep_is_pending(void);

/* Sweeps the next few spans, from any thread. Returns false when none were left to claim. */
bool sweep_step(void);

/* Returns once every span is swept. For one thread at a time. */
void sweep_finish(void);

/* Since the process began. */
struct reclaimed sweep_reclaimed(void);

/* Has `visit` told of that block if it is reclaimed, just before, under the lock of its class. It
 * may be told of others too. `visit` is the same for all. */
void sweep_follow(uintptr_t block, void (*visit)(uintptr_t block));

/* For spans and large blocks: */
void sweep_tell_follower(uintptr_t block);
uint32_t sweep_epoch(void);
/* That of the cycle which began the last sweep. It leaves the other alone. */
enum realm sweep_realm(void);
bool sweep_frees_all_white(void);
bool sweep_condemns(uintptr_t slot);
void sweep_count_reclaimed(size_t blocks, size_t bytes);

#endif
