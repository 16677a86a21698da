/* What libc does behind fork and exec: it takes locks, and installs handlers of its own. */
#include <pwd.h>
#include <spawn.h>

#include "../support/leak.h"
#include "../support/system.h"

static void do_nothing(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
}

static void fork_and_wait(void)
{
    const pid_t child = fork_checked();
    if (child == 0) {
        free(malloc(LARGE_BYTES));
        _exit(0);
    }
    CHECK(wait_status(child) == 0);
}

static void look_up_user(void)
{
    CHECK(getpwuid(0));
}

static void run_shell(void)
{
    CHECK(pclose(popen("exit 0", "r")) == 0);
}

/* fork takes the name service's lock after the prepare handlers, and from glibc 2.41 popen's. */
CASE(beside_the_name_service)
{
    handle_signal(SIGCHLD, do_nothing, SA_RESTART);
    handle_signal(SIGALRM, do_nothing, SA_RESTART);
    tick_every(100);
    REPEAT_WHILE_LEAKING(fork_and_wait, look_up_user, run_shell);
    tick_every(0);
}

static atomic_int forks_left = 300;

static void *fork_often(void *unused)
{
    while (forks_left-- > 0)
        fork_and_wait();
    return unused;
}

static void allocate(int number, siginfo_t *info, void *context)
{
    do_nothing(number, info, context);
    for (int i = 0; i < 20; i++)
        free(malloc(LARGE_BYTES));
    ualarm(200, 0); /* only now, so that the thread gets on however long that took */
}

int register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                    void *module) __asm__("__register_atfork");
void finalize(void *module) __asm__("__cxa_finalize");

/* No cycle runs meanwhile. The handler finds this thread with the lock on libc's list of fork
 * handlers, and never inside malloc. */
CASE(beside_the_list_of_handlers)
{
    static char module;
    handle_signal(SIGALRM, allocate, SA_RESTART);
    allow_signal(SIGALRM, false);
    const pthread_t forker = thread_start(fork_often, NULL);
    allow_signal(SIGALRM, true);
    for (ualarm(200, 0); forks_left > 0;) {
        CHECK(register_atfork(NULL, NULL, scrub_stack, &module) == 0);
        finalize(&module);
    }
    allow_signal(SIGALRM, false);
    thread_join(forker);
    leak();
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

/* A child of posix_spawn starts with libc's own signals ignored. The first thread then brings the
 * handler that setuid needs. */
CASE(setuid_after_failed_exec)
{
    if (!getenv("RESTARTED")) {
        pid_t child;
        leak();
        CHECK(setenv("RESTARTED", "1", 1) == 0);
        CHECK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) == 0);
        exit_like(child);
    }
    leak();
    CHECK(setuid(getuid()) == 0); /* waits for the last cycle */
    thread_start(idle, NULL);
    CHECK(execl("./missing", "missing", NULL) == -1 && setuid(getuid()) == 0);
}
