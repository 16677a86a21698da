/* The samples, and for each stack what has been reclaimed.
 *
 * free knows nothing of them. A sample is alive while its slot holds a block whose key is flagged,
 * and the others are dropped from time to time. Only the sweep tells of those that it takes. */
#ifndef GLEANER_PROFILE_SAMPLES_H
#define GLEANER_PROFILE_SAMPLES_H

#include "containers/map.h"
#include "os/lock.h"
#include "profile/keepers.h"
#include "sites/depot.h"

/* A sample's weight is the number of blocks that it stands for, times this. */
enum { SAMPLE_SCALE = 1024 };

struct sample {
    uintptr_t block;
    size_t size; /* as requested */
    uint64_t weight;
    stack_id stack;
    uint32_t serial; /* of the first profile that can show it */
    struct keeper keeper;
};

/* For a busy thread, which has just made the block. */
void samples_add(uintptr_t block, size_t size, uint64_t weight, stack_id stack);

/* The rest is for the marker, which makes a profile in this order. */

/* Returns the profile's serial number, which counts from 1. */
uint32_t samples_begin_profile(void);

/* In a cycle, once the marks tell what is reachable. Does nothing unless a profile is waiting. */
void samples_judge(void);

/* The weighted totals of one stack. */
struct reclaimed_samples {
    stack_id stack;
    uint64_t bytes, weight;
};

/* A copy that the program does not change. */
struct snapshot {
    struct sample *samples;
    size_t count;
    struct map numbers; /* by block: the position, from 1 */
    const struct reclaimed_samples *reclaimed;
    size_t reclaimed_count;
};

/* Returns NULL when there is no memory. The second gives that back. */
struct snapshot *samples_take_snapshot(void);
void samples_end_profile(void);

void samples_at_fork(enum fork_stage stage);

#endif
