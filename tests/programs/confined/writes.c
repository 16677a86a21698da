/* A message of the library's meets a standard error that answers a write with a signal. */
#include <sys/ioctl.h>
#include <termios.h>

#include "../support/leak.h"
#include "../support/system.h"

/* The compiler would refuse the bug if it could see it. */
static void (*const volatile release)(void *) = free;

/* Only the first in a process is reported. */
static void provoke_message(void)
{
    void *block = malloc(100);
    release(block);
    release(block);
}

static void fill_standard_error(void)
{
    CHECK(dup2(open("full", O_WRONLY | O_CREAT, 0600), STDERR_FILENO) == STDERR_FILENO);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
}

static void break_standard_error(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) == STDERR_FILENO);
}

/* Returns the value that came with the signal, or 0 if none is pending. */
static int take_signal(int number)
{
    sigset_t set;
    siginfo_t info;
    sigemptyset(&set);
    sigaddset(&set, number);
    if (sigtimedwait(&set, &info, &(struct timespec){0}) != number)
        return 0;
    return info.si_code == SI_QUEUE ? info.si_int : -1;
}

enum { BLOCKED = 1, FOR_THREAD = 2, FOR_PROCESS = 4 };

static void keep_signals(int number, int state)
{
    allow_signal(number, !(state & BLOCKED));
    if (state & FOR_THREAD)
        CHECK(pthread_sigqueue(pthread_self(), number, (union sigval){FOR_THREAD}) == 0);
    if (state & FOR_PROCESS)
        CHECK(sigqueue(getpid(), number, (union sigval){FOR_PROCESS}) == 0);
    provoke_message();
    CHECK(signal_is_blocked(number) == (state & BLOCKED));
    if (state & FOR_THREAD)
        CHECK(take_signal(number) == FOR_THREAD);
    if (state & FOR_PROCESS)
        CHECK(take_signal(number) == FOR_PROCESS);
    CHECK(take_signal(number) == 0);
}

static void in_each_state(int number, void (*spoil_standard_error)(void))
{
    static const int states[] = {0, BLOCKED, BLOCKED | FOR_THREAD, BLOCKED | FOR_PROCESS,
                                 BLOCKED | FOR_THREAD | FOR_PROCESS};
    CHECK(signal(number, SIG_DFL) != SIG_ERR);
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        const pid_t child = fork_checked();
        if (child == 0) {
            spoil_standard_error();
            keep_signals(number, states[i]);
            _exit(0);
        }
        CHECK(wait_status(child) == 0);
    }
}

CASE(full_file)
{
    in_each_state(SIGXFSZ, fill_standard_error);
}

CASE(broken_pipe)
{
    in_each_state(SIGPIPE, break_standard_error);
}

/* As in sshd's sandbox. */
CASE(no_file_may_grow)
{
    fill_standard_error();
    leak();
}

static void lose_a_block(void)
{
    large_block();
    scrub_stack();
}

CASE(leak_with_a_full_file)
{
    fill_standard_error();
    lose_a_block();
}

/* Runs a job in the background of a terminal that stops those who write from there. */
static void lead_session(int terminal, void (*job)(void))
{
    struct termios modes;
    CHECK(setsid() > 0 && ioctl(terminal, TIOCSCTTY, 0) == 0 && tcgetattr(terminal, &modes) == 0);
    modes.c_lflag |= TOSTOP;
    CHECK(tcsetattr(terminal, TCSANOW, &modes) == 0 && signal(SIGTTOU, SIG_DFL) != SIG_ERR);
    const pid_t child = fork_checked();
    if (child == 0) {
        CHECK(setpgid(0, 0) == 0 && dup2(terminal, STDERR_FILENO) == STDERR_FILENO);
        job();
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, WUNTRACED) == child);
    if (WIFSTOPPED(status))
        kill(-child, SIGKILL);
    CHECK(status == 0);
}

/* Prints what the terminal shows. */
static void run_in_background(void (*job)(void))
{
    const int screen = posix_openpt(O_RDWR | O_NOCTTY);
    if (screen < 0)
        skip("there are no pseudoterminals");
    CHECK(unlockpt(screen) == 0);
    const int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY);
    const pid_t leader = fork_checked();
    if (leader == 0) {
        lead_session(terminal, job);
        _exit(0);
    }
    CHECK(wait_status(leader) == 0 && close(terminal) == 0);
    char shown[PAGE];
    for (ssize_t count; (count = read(screen, shown, sizeof shown)) > 0;)
        CHECK(write(STDOUT_FILENO, shown, (size_t)count) == count);
}

CASE(message_from_the_background)
{
    run_in_background(provoke_message);
}

CASE(leak_in_the_background)
{
    run_in_background(lose_a_block);
}
