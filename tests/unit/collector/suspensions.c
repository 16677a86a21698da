/* A suspension keeps cycles out, but stalls nobody for good: not its owner, another thread or a
 * child. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/tap.h"

#include "collector/collector.h"
#include "collector/gate.h"
#include "collector/stats.h"
#include "options/options.h"
#include "os/clock.h"
#include "process/fork.h"
#include "start/startup.h"

/* A queued cycle loses its place after a second, which a busy machine can let pass anywhere. So the
 * gate is built here with a clock that a test may hold. */
static _Atomic uint64_t held_time; /* 0 while the clock runs */
static atomic_int clock_readings;

static uint64_t read_gates_clock(void)
{
    clock_readings++;
    return held_time ? held_time : os_now();
}

#define os_now read_gates_clock
#include "collector/gate.c" /* NOLINT(bugprone-suspicious-include) */
#undef os_now

static uint64_t cycles(void)
{
    struct gleaner_stats stats;
    stats_read(&stats);
    return stats.cycles;
}

static bool postponement_is_reported(void)
{
    return strstr(stats_reasons().postponed, "has not ended");
}

static void *collect(void *unused)
{
    collector_collect(library_enter());
    return unused;
}

static void collect_elsewhere(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, collect, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void collect_here(void)
{
    collect(NULL);
}

static void (*ask_for_cycle)(void);

static void endless_suspension(void)
{
    collector_suspend(library_enter());
    ask_for_cycle();
    CHECK_EQUAL(cycles(), 0);
    CHECK(postponement_is_reported());
    collector_resume();
    ask_for_cycle();
    CHECK_EQUAL(cycles(), 1);
}

/* The queued thread reads the clock once in each look, so a second reading shows that one is over.
 */
static void await_look_at_gate(void)
{
    for (const int before = clock_readings; clock_readings < before + 2; sched_yield())
        CHECK(!postponement_is_reported());
}

/* As when hundreds of threads are in setuid, which glibc runs one at a time. */
static void backlog_of_suspensions(void)
{
    enum { SUSPENSIONS = 60 };
    pthread_t thread;
    held_time = os_now();
    for (int i = 0; i < SUSPENSIONS; i++)
        collector_suspend(library_enter());
    CHECK(pthread_create(&thread, NULL, collect, NULL) == 0);
    for (int i = 0; i < SUSPENSIONS; i++) {
        held_time += 25 * MILLISECOND;
        await_look_at_gate();
        collector_resume();
    }
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK_EQUAL(cycles(), 1);
}

static void endless_suspension_among_others(void)
{
    pthread_t thread;
    collector_suspend(library_enter());
    CHECK(pthread_create(&thread, NULL, collect, NULL) == 0);
    while (!postponement_is_reported()) {
        collector_suspend(library_enter());
        usleep(25000);
        collector_resume();
    }
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK_EQUAL(cycles(), 0);
}

static void serving_marker(void)
{
    CHECK(setenv(OPTIONS_VARIABLE, "reclaim=on:control=1", true) == 0);
    held_time = os_now();
    struct thread *self = library_enter();
    collector_suspend(self);
    collector_resume();
    CHECK(gate_queue_cycle(self));
    for (int i = 0; i < 2; i++) {
        collector_suspend(self);
        CHECK_EQUAL(cycles(), i);
        collector_resume();
    }
}

/* As when a signal handler calls setuid. To wait for its own thread would use up the place. */
static void suspension_within_queue(void)
{
    struct thread *self = library_enter();
    held_time = os_now();
    CHECK(gate_queue_cycle(self));
    collector_suspend(self);
    collector_resume();
    CHECK(gate_queue_cycle(self));
}

/* As when a signal handler forks during setuid. */
static void fork_within_suspension(void)
{
    struct thread *self = library_enter();
    collector_suspend(self);
    fork_pass(self, FORK_PREPARE);
    const pid_t child = fork();
    fork_pass(self, child ? FORK_PARENT : FORK_CHILD);
    collector_resume();
    collector_collect(self);
    CHECK_EQUAL(cycles(), 1);
    if (child == 0)
        _exit(0);
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    ask_for_cycle = collect_here;
    test(endless_suspension, "a thread does not wait for its own suspension");
    ask_for_cycle = collect_elsewhere;
    test(endless_suspension, "a suspension that does not end is given up on, and reported");
    test(backlog_of_suspensions, "a cycle waits for as long as suspensions keep ending");
    test(endless_suspension_among_others,
         "suspensions that come and go do not hide one that stays");
    test(serving_marker, "a marker that starts in order to serve runs the queued cycle");
    test(suspension_within_queue, "a suspension does not wait for its own thread's cycle");
    test(fork_within_suspension, "a child inherits the suspension of the thread that forked");
    return tests_done();
}
