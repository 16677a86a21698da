/* Programs that set their ids again and again, which no cycle may overlap. */
#include <setjmp.h>

#include "../support/leak.h"
#include "../support/system.h"

static void set_own_ids(void)
{
    CHECK(setgid(getgid()) == 0 && seteuid(geteuid()) == 0 && usleep(200) == 0);
}

/* glibc has every thread make these calls, by the signal that stops threads for a cycle. */
CASE(set_on_every_thread)
{
    REPEAT_WHILE_LEAKING(set_own_ids, write_to_ballast);
}

static void switch_user(void)
{
    CHECK(seteuid(geteuid()) == 0);
}

/* As in a file server. At any moment, one of the threads is in a call that no cycle may overlap. */
CASE(set_without_a_break)
{
    REPEAT_WHILE_LEAKING(switch_user, switch_user, switch_user, switch_user);
}

/* For this thread alone. setgid could deadlock, if it interrupted the handler that libc runs for
 * another thread's call. */
static void switch_group(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    CHECK(syscall(SYS_setgid, getgid()) == 0);
    ualarm(3000, 0); /* only now, so that the thread gets on however long the call took */
}

static void leak_under_handlers(void)
{
    handle_signal(SIGALRM, switch_group, 0);
    allow_signal(SIGALRM, true);
    ualarm(1, 0);
    leak();
    allow_signal(SIGALRM, false);
}

static void *switch_user_until_finished(void *unused)
{
    while (!leak_finished)
        switch_user();
    return unused;
}

/* The handler runs on the thread that is waiting to start a cycle. */
CASE(set_by_a_handler_and_by_others)
{
    pthread_t threads[3];
    allow_signal(SIGALRM, false);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = thread_start(switch_user_until_finished, NULL);
    leak_under_handlers();
    leak_finished = true;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        thread_join(threads[i]);
}

CASE(set_by_a_handler)
{
    leak_under_handlers();
}

static atomic_bool may_switch, signal_was_taken;

static void note_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    signal_was_taken = true;
}

static void *switch_user_once(void *unused)
{
    while (!may_switch)
        sched_yield();
    switch_user();
    return unused;
}

/* A runtime that suspends its threads by signals may have suspended one that libc is waiting for.
 */
CASE(signals_arrive_while_libc_waits_for_others)
{
    const uint64_t libc_signal = UINT64_C(1) << 32;
    uint64_t pending = 0;
    handle_signal(SIGUSR1, note_signal, 0);
    pthread_t thread = thread_start(switch_user_once, NULL);
    CHECK(raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&libc_signal, 0, sizeof pending) == 0);
    may_switch = true;
    while (!(pending & libc_signal))
        CHECK(raw_syscall(SYS_rt_sigpending, (long)&pending, sizeof pending, 0, 0) == 0);
    CHECK(pthread_kill(thread, SIGUSR1) == 0);
    while (!signal_was_taken)
        sched_yield();
    CHECK(raw_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, (long)&libc_signal, 0, sizeof pending) == 0);
    thread_join(thread);
    leak();
}

static sigjmp_buf timed_out;

static void time_out(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    siglongjmp(timed_out, 1);
}

CASE(handler_jumps_out_of_the_call)
{
    static int jumps;
    handle_signal(SIGALRM, time_out, 0);
    sigsetjmp(timed_out, true);
    if (jumps++ < 20) {
        ualarm(1000, 0);
        for (;;)
            CHECK(setgid(getgid()) == 0);
    }
    leak();
}
