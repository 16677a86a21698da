/* Chooses the blocks whose stacks are kept.
 *
 * Each thread lays the blocks of a site end to end in a *lane*, and takes those that a row of
 * points falls in. The points are half a mean to one and a half apart, at random, so that no
 * pattern of allocation can hide from them. A sample stands for as many blocks as the inverse of
 * its chance.
 *
 * Sites may share a lane, which is just as fair. But in a lane of its own a site gets almost
 * exactly its due, however much other traffic there is. */
#ifndef GLEANER_PROFILE_SAMPLER_H
#define GLEANER_PROFILE_SAMPLER_H

#include "sites/site.h"
#include "threads/thread.h"

/* The calling thread's; NULL until it has been through sampler_consider, or if there is no sampler.
 */
extern THREAD_LOCAL struct lane *own_lanes;

extern bool sampler_is_ready;

/* For start-up, if samples may be wanted at any time. It may fail for lack of memory. */
void sampler_init(size_t frames);

/* For start-up or the marker. With 0 no more are taken. Each lane follows at its next point. */
void sampler_set_mean(size_t bytes);

/* Counts a new block's slot, unless a point falls in it. */
static inline bool lane_passes(struct lane *lane, size_t slot_bytes)
{
    if (UNLIKELY(lane->bytes_to_point < slot_bytes))
        return false;
    lane->bytes_to_point -= (uint32_t)slot_bytes;
    return true;
}

static inline bool sampler_passes(site_number site, size_t slot_bytes)
{
    return LIKELY(!own_lanes) || lane_passes(&own_lanes[site % SAMPLING_LANES], slot_bytes);
}

/* For a new block that has its key, and has not been counted. The sampler must be ready. */
void sampler_consider(uintptr_t block, size_t size);

/* For one of the program's threads, once a module has been unloaded. */
void sampler_forget_addresses(void);

#endif
