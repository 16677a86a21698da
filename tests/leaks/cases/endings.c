/* The ways in which a process ends, and the states that it may be in by then. */
#include <assert.h>
#include <error.h>
#include <spawn.h>
#include <sys/time.h>

#include "case.h"

enum { NOBODY = 65534 };

static NOINLINE void hold_and_call(int depth, void (*end)(int))
{
    void *held = make(1);
    if (depth)
        hold_and_call(depth - 1, end);
    else
        end(3);
    free(held);
}

ENDING_CASE(exit_deep_in_the_stack, 3, "direct 60/1")
{
    lose(60);
    hold_and_call(100, exit);
}

ENDING_CASE(abrupt_exit_deep_in_the_stack, 3, "direct 60/1")
{
    lose(60);
    hold_and_call(100, _Exit);
}

static void lose_61(void)
{
    lose(61);
}

CASE(lost_in_an_exit_handler, "direct 61/1 in lose_61")
{
    atexit(lose_61);
}

ENDING_CASE(quick_exit_with_a_handler, 3, "direct 60/1; direct 61/1 in lose_61")
{
    lose(60);
    at_quick_exit(lose_61);
    hold_and_call(3, quick_exit);
}

ENDING_CASE(ended_by_error, 4, "direct 60/1")
{
    lose(60);
    move_on(); /* the frames of error count, since its arguments may be all that holds a block */
    close(STDERR_FILENO);
    error(4, ENOENT, "nothing");
}

ENDING_CASE(exit_from_a_handler, SIGUSR1, "direct 60/1")
{
    signal(SIGUSR1, exit);
    lose(60);
    raise(SIGUSR1);
}

ENDING_CASE(aborted, KILLED_BY(SIGABRT), "direct 60/1")
{
    lose(60);
    abort();
}

ENDING_CASE(assertion_failed, KILLED_BY(SIGABRT), "direct 60/1")
{
    close(STDERR_FILENO);
    lose(60);
    assert(kept);
}

static void crash(int value)
{
    *(volatile int *)kept = value;
}

ENDING_CASE(crashed, KILLED_BY(SIGSEGV), "direct 60/1")
{
    lose(60);
    hold_and_call(10, crash);
}

static NOINLINE void overflow(void)
{
    if (!kept)
        overflow();
    ESCAPE(0);
}

ENDING_CASE(stack_overflow, KILLED_BY(SIGSEGV), "direct 60/1")
{
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    lose(60);
    move_on();
    overflow();
}

static void *send_signal(void *number)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    await_announcement();
    kill(getpid(), (int)(intptr_t)number);
    return NULL;
}

static void *send_signal_to_sleeper(void *number)
{
    await_announcement();
    await_sleep(getpid());
    announce();
    return send_signal(number);
}

ENDING_CASE(terminated_while_waiting, KILLED_BY(SIGTERM), "direct 60/1")
{
    start(send_signal_to_sleeper, (void *)SIGTERM);
    lose(60);
    announce();
    sleep(1000);
}

ENDING_CASE(interrupted_while_allocating, KILLED_BY(SIGINT), "direct 60/1")
{
    signal(SIGINT, SIG_DFL);
    start(send_signal, (void *)SIGINT);
    lose(60);
    move_on();
    announce();
    for (;;)
        free(realloc(make(100), 1000));
}

ENDING_CASE(timed_out_while_computing, KILLED_BY(SIGALRM), "direct 60/1")
{
    lose(60);
    move_on();
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000}, NULL);
    while (!kept)
        continue;
}

ENDING_CASE(broken_pipe, KILLED_BY(SIGPIPE), "direct 60/1")
{
    int ends[2];
    signal(SIGPIPE, SIG_DFL);
    REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0);
    lose(60);
    REQUIRE(write(ends[1], "", 1) == 1);
}

static void raise_again(int number)
{
    raise(number);
}

ENDING_CASE(one_shot_handler, KILLED_BY(SIGHUP), "direct 60/1")
{
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = raise_again, .sa_flags = (int)SA_RESETHAND},
              NULL);
    lose(60);
    raise(SIGHUP);
}

ENDING_CASE(real_time_signal, KILLED_BY(40), "direct 60/1")
{
    lose(60);
    raise(40);
}

CASE(ignored_signal, "direct 60/1")
{
    signal(SIGTERM, SIG_IGN);
    raise(SIGTERM);
    lose(60);
}

static void become_daemon(void)
{
    lose(60);
    REQUIRE(daemon(0, 0) == 0);
    lose(62);
}

CASE(daemon_and_its_parent, "direct 60/1; direct 62/1")
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && in_child(become_daemon) == 0 && close(ends[1]) == 0);
    REQUIRE(read(ends[0], &(char){0}, 1) == 0);
}

static void drop_what_was_kept(void)
{
    kept = NULL;
}

CASE(lost_only_in_the_child, "direct 63/1")
{
    kept = make(63);
    REQUIRE(in_child(drop_what_was_kept) == 0);
}

CASE(each_child_has_its_own, "direct 61/1; direct 61/1")
{
    for (volatile int i = 0; i < 2; i++)
        REQUIRE(in_child(lose_61) == 0);
}

static void *hold_for_good(void *block)
{
    announce();
    pause();
    free(block);
    return NULL;
}

CASE(fork_leaves_a_holder_behind, "direct 61/1")
{
    start(hold_for_good, make(64));
    await_announcement();
    REQUIRE(in_child(lose_61) == 0);
}

/* Each runs the case "simple", which leaks 100 bytes. */
CASE(other_programs, "direct 100/1 in simple; direct 100/1 in simple; direct 100/1 in simple; "
                     "direct 100/1 in simple; direct 60/1")
{
    char *const command[] = {(char *)program, (char *)"simple", NULL};
    lose(60);
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        execv(program, command);
        _exit(1);
    }
    REQUIRE(wait(NULL) == child);
    REQUIRE(posix_spawn(&child, program, NULL, NULL, command, environ) == 0 && wait(NULL) == child);
    setenv("PROGRAM", program, true);
    REQUIRE(system("exec \"$PROGRAM\" simple") == 0);
    REQUIRE(pclose(popen("exec \"$PROGRAM\" simple", "r")) == 0);
}

CASE(output_not_flushed, "direct 60/1")
{
    fputs("to standard output", stdout);
    fputs("to a file", fopen("written", "w"));
    lose(60);
}

CASE(all_descriptors_closed, "direct 60/1")
{
    lose(60);
    closefrom(0);
}

CASE(descriptors_exhausted, "direct 60/1")
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16});
    while (dup(STDIN_FILENO) >= 0)
        continue;
    lose(60);
}

CASE(environment_cleared, "direct 60/1")
{
    REQUIRE(clearenv() == 0 && chdir("/") == 0);
    lose(60);
}

/* Others than root can do neither, and the leak is the same. */
CASE(confined, "direct 60/1")
{
    REQUIRE(geteuid() != 0 || (chroot(".") == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0));
    lose(60);
}

CASE(privileges_dropped, "direct 60/1")
{
    REQUIRE(geteuid() != 0 || setuid(NOBODY) == 0);
    lose(60);
}

static NOINLINE void free_neighbour_of_lost_block(void)
{
    void *volatile first = make(100);
    lose(100);
    free(first);
    first = NULL;
}

static NOINLINE void exit_over_unwritten_words(void)
{
    char unwritten[512];
    ESCAPE(unwritten);
    exit(3);
}

ENDING_CASE(exit_after_freeing_the_neighbour, 3, "direct 100/1")
{
    free_neighbour_of_lost_block();
    exit_over_unwritten_words();
}
