/* However late the marker is, a thread does not allocate past the ceiling for nothing. */
#include <pthread.h>
#include <sched.h>

#include "../support/stepper.h"

#include "collector/gate.h"
#include "collector/throttle.h"
#include "os/clock.h"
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

static void *end_turn_once_awaited(void *waiter)
{
    while (!(((struct thread *)waiter)->handshake.word & THREAD_SAFE))
        sched_yield();
    gate_end_turn();
    return NULL;
}

/* A thread that the end of a cycle has woken may come to wait again before the marker has let go of
 * its turn. No cycle would then end that wait. */
static void wait_ends_with_the_turn(void)
{
    struct thread *self = start_collector("");
    gate_lock(self);
    gate_take_turn();
    gate_unlock(self);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, end_turn_once_awaited, self) == 0);
    gate_await_news(self, gate_news(), FOREVER);
    CHECK(!gate_turn_is_taken());
    gate_await_news(self, gate_news(), FOREVER);
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(void)
{
    test_each_barrier(unplanned_roots_bring_no_hurry, "the first cycle allows for large roots");
    test_each_barrier(idle_memory_excuses_no_sweep, "past the ceiling, a thread sweeps");
    test(wait_ends_with_the_turn, "a wait for a cycle does not outlast the turn");
    return tests_done();
}
