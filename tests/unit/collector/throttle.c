/* However late the marker is, a thread does not allocate past the ceiling for nothing. */
#include "../support/stepper.h"

#include "collector/throttle.h"
#include "spans/sweep.h"
#include "spans/units.h"
#include "start/malloc.h"

enum { BLOCK = 256 * KIB, BLOCKS = 256, STEPS = 1000 };

/* A program that frees as it leaks always has some idle memory. */
static void idle_memory_excuses_no_sweep(void)
{
    struct thread *self = start_collector("");
    for (size_t i = 0; i < BLOCKS; i++)
        new_block(BLOCK);
    release(allocate(8 * MIB));
    STEP(BEGIN);
    STEP(FINISH);
    CHECK(sweep_is_pending() && throttle_is_overrun() && units_idle_bytes() >= 8 * MIB);

    for (size_t i = 0; i < STEPS; i++)
        throttle_keep_in_step(self, KIB);
    CHECK(!throttle_is_overrun());
}

static void unplanned_roots_bring_no_hurry(void)
{
    start_collector("");
    for (size_t i = 0; i < BLOCKS; i++)
        new_block(BLOCK);
    CHECK(throttle_is_overrun());
    throttle_note_roots(4 * (size_t)BLOCKS * BLOCK);
    CHECK(!throttle_is_overrun());
    throttle_begin_cycle();
    CHECK(throttle_is_overrun());
}

int main(void)
{
    test_each_barrier(unplanned_roots_bring_no_hurry, "the first cycle allows for large roots");
    test_each_barrier(idle_memory_excuses_no_sweep, "past the ceiling, a thread sweeps");
    return tests_done();
}
