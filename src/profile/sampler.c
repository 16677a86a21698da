#include "profile/sampler.h"

#include "os/clock.h"
#include "profile/samples.h"
#include "signals/actions.h"
#include "sites/capture.h"

/* While sampling is off, a lane looks this often whether it has been turned on. */
enum { IDLE_DISTANCE = 64 * 1024 };

THREAD_LOCAL struct lane *own_lanes;
bool sampler_is_ready;

static _Atomic uint32_t wanted_mean;

void sampler_init(size_t frames)
{
    capture_init(frames, module_of_library());
    sampler_is_ready = sites_init();
}

void sampler_set_mean(size_t bytes)
{
    ASSERT(bytes + bytes / 2 < UINT32_MAX);
    if (bytes && sampler_is_ready)
        actions_claim(SIGSEGV); /* for a bad stack */
    wanted_mean = (uint32_t)bytes;
}

static uint32_t draw_up_to(uint32_t most)
{
    static THREAD_LOCAL uint64_t state;
    state = (state ? state : hash_word(os_now(), cpu_thread_pointer())) + HASH_MULTIPLIER;
    return (uint32_t)(hash_word(hash_word(0, state), 0) % (most + 1U));
}

static uint32_t draw_gap(const struct lane *lane)
{
    return lane->mean - lane->mean / 2 + draw_up_to(lane->mean / 2 * 2);
}

/* From an arbitrary place to the next point: a long gap is the more likely to be met. */
static void begin_lane(struct lane *lane, uint32_t mean)
{
    lane->mean = mean;
    do
        lane->bytes_to_point = draw_up_to(mean + mean / 2);
    while (lane->bytes_to_point >= draw_gap(lane));
}

/* Moves on to the first point past the slot. Returns the chance that any falls in such a slot. */
static double pass_points_in(struct lane *lane, size_t slot_bytes)
{
    const double ratio = (double)slot_bytes / lane->mean, longest_gap = 1.5;
    if (ratio >= longest_gap) {
        begin_lane(lane, lane->mean);
        return 1;
    }
    while (!lane_passes(lane, slot_bytes))
        lane->bytes_to_point += draw_gap(lane);
    return ratio <= longest_gap - 1 ? ratio : 1 - (longest_gap - ratio) * (longest_gap - ratio) / 2;
}

static void consider_in(struct lane *lane, struct thread *self, uintptr_t block, size_t size)
{
    const uint32_t mean = wanted_mean;
    const size_t slot_bytes = range_size(slot_around(block));
    if (!mean) {
        *lane = (struct lane){.bytes_to_point = IDLE_DISTANCE};
        return;
    }
    if (!lane->mean)
        begin_lane(lane, mean);
    if (!lane_passes(lane, slot_bytes)) {
        const double chance = pass_points_in(lane, slot_bytes);
        samples_add(block, size, (uint64_t)(SAMPLE_SCALE / chance), capture_stack_once(self));
    }
    if (lane->mean != mean)
        begin_lane(lane, mean);
}

/* The lanes stay in the thread's record, for the next thread to go on with. */
void sampler_consider(uintptr_t block, size_t size)
{
    ASSERT(sampler_is_ready);
    struct thread *self = current_thread;
    if (!self || self->busy || self->lent)
        return;
    own_lanes = self->lanes;
    struct lane *lane = &own_lanes[site_of(block) % SAMPLING_LANES];
    if (lane_passes(lane, range_size(slot_around(block))))
        return;
    thread_begin_busy(self);
    consider_in(lane, self, block, size);
    thread_end_busy(self);
}

void sampler_forget_addresses(void)
{
    struct thread *self = current_thread;
    if (!sampler_is_ready || !self || self->busy)
        return;
    thread_begin_busy(self);
    capture_forget_addresses();
    thread_end_busy(self);
}
