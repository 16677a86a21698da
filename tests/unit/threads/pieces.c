/* A thread that is between two calls may have a pointer in pieces. It gets time to reach a call,
 * and a pause that has stopped it sooner is confirmed by another. */
#include <pthread.h>
#include <sched.h>

#include "../support/stepper.h"

#include "collector/ongoing.h"
#include "os/clock.h"
#include "signals/actions.h"
#include "start/startup.h"
#include "threads/handshake.h"

static atomic_bool is_over;

static size_t pauses_in_handler;

static void collect_in_handler(int number)
{
    (void)number;
    pauses_in_handler = STEP(WHOLE_CYCLE)->record.pauses;
}

/* The handler waits in a call, but what it interrupted may have had a pointer in pieces. */
static void pause_in_handler_is_confirmed(void)
{
    start_collector("pause=60000000"); /* or one that ran out of time would count too */
    CHECK(sigaction(SIGTRAP, &(struct sigaction){.sa_handler = collect_in_handler}, NULL) == 0);
    CHECK_EQUAL(STEP(WHOLE_CYCLE)->record.pauses, 1);
    __asm__ volatile("int3" ::: "memory");
    CHECK_EQUAL(pauses_in_handler, 2);
    CHECK_EQUAL(STEP(WHOLE_CYCLE)->record.pauses, 1);
}

static struct handle newborns[3];

/* They come from the thread's cache, from a span, and from the units. Nothing shows them to the
 * second pause, as if their pointers were in pieces. */
static void *allocate_between_pauses(void *unused)
{
    CHECK(library_enter());
    free_block(new_block(100));
    is_over = false;
    while (!ongoing.record.pauses)
        sched_yield();
    newborns[0] = new_block(100);
    newborns[1] = new_block(3000);
    newborns[2] = new_block(MIB);
    scrub();
    while (!is_over)
        sched_yield();
    return unused;
}

/* Should the thread come too late, its blocks are safe anyway. A cycle with further pauses, as for
 * a thread that was slow to stop, may rightly take them. */
static void block_born_between_pauses_stays(void)
{
    start_collector("");
    CHECK(sigaction(SIGTRAP, &(struct sigaction){.sa_handler = collect_in_handler}, NULL) == 0);
    for (int judged = 0; judged < 10; judged += pauses_in_handler == 2) {
        pthread_t thread;
        ongoing.record.pauses = 0;
        is_over = true;
        CHECK(pthread_create(&thread, NULL, allocate_between_pauses, NULL) == 0);
        while (is_over)
            sched_yield();
        __asm__ volatile("int3" ::: "memory");
        is_over = true;
        CHECK(pthread_join(thread, NULL) == 0);
        for (size_t i = 0; i < COUNT_OF(newborns); i++)
            CHECK(pauses_in_handler > 2 || is_allocated(newborns[i]));
    }
}

static struct thread *_Atomic computing;

static void *compute(void *unused)
{
    computing = library_enter();
    while (!is_over)
        continue;
    return unused;
}

/* Returns the thread's state once it has dealt with the signal. */
static uint32_t interrupt_computing(void)
{
    computing->arrival.stack_pointer = 0;
    os_interrupt_thread(computing->tid);
    while (!computing->arrival.stack_pointer)
        sched_yield();
    while (computing->masks.handling && !(computing->handshake.word & THREAD_SAFE))
        sched_yield();
    return computing->handshake.word & (THREAD_WARNED | THREAD_SAFE);
}

/* The test is the marker, and has asked a thread that makes no call to stop. */
static pthread_t warn_computing(void)
{
    start_collector("");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, compute, NULL) == 0);
    while (!computing)
        sched_yield();
    actions_claim(SIGNAL_HANDSHAKE);
    computing->handshake.word |= THREAD_ASKED | THREAD_PAUSED;
    CHECK_EQUAL(interrupt_computing(), THREAD_WARNED);
    return thread;
}

static void repeated_signal_leaves_the_grace(void)
{
    warn_computing();
    CHECK_EQUAL(interrupt_computing(), THREAD_WARNED);
}

/* To be kept in its region stands for having no CPU. */
static void confirmation_waits_for_a_late_thread(void)
{
    const pthread_t thread = warn_computing();
    computing->handshake.grace_ends = FOREVER;
    CHECK_EQUAL(interrupt_computing(), THREAD_SAFE);
    CHECK(!threads_let_run(20 * MILLISECOND));
    threads_resume();
    CHECK(threads_let_run(FOREVER) && !(computing->handshake.word & THREAD_SAFE));
    is_over = true;
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(void)
{
    test(pause_in_handler_is_confirmed, "a pause during a handler is confirmed by a second");
    test_each_barrier(block_born_between_pauses_stays, "a block made between the two stays");
    test(repeated_signal_leaves_the_grace, "a signal that was sent twice does not end the grace");
    test(confirmation_waits_for_a_late_thread, "the second pause waits until the thread has run");
    return tests_done();
}
