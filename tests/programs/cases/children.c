/* Every way to make a child or to execute a program, at any moment of a cycle. */
#include <dlfcn.h>
#include <sched.h>
#include <spawn.h>

#include "../support/leak.h"
#include "../support/system.h"

enum { STACK_BYTES = 64 * KIB, STATUS = 7 };

static char *const *shell_command(void)
{
    static char shell[] = "sh", option[] = "-c", script[] = "exit 7";
    static char *const command[] = {shell, option, script, NULL};
    return command;
}

static void expect_status(pid_t child)
{
    int status = wait_status(child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_UNBOUNDED)
        exit(EXIT_UNBOUNDED);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == STATUS);
}

CASE(spawned)
{
    posix_spawn_file_actions_t actions;
    CHECK(posix_spawn_file_actions_init(&actions) == 0);
    CHECK(posix_spawn_file_actions_addopen(&actions, 1, "/dev/null", O_WRONLY, 0) == 0);
    WHILE_LEAKING {
        pid_t *child = cold_buffer();
        CHECK(posix_spawnp(child, "sh", &actions, NULL, shell_command(), environ) == 0);
        expect_status(*child);
        CHECK(posix_spawn(child, "./missing", NULL, NULL, shell_command(), environ) == ENOENT);
    }
}

/* As shells and Python do, the child resets signals and writes to its parent's heap. */
static NOINLINE void run_by_vfork(void)
{
    volatile char *shared = cold_buffer();
    const char before = *shared;
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t child = vfork();
    if (child == 0) {
        *shared = (char)(before + 1);
        signal(SIGUSR1, SIG_DFL);
        signal(SIGSEGV, SIG_DFL);
        allow_signal(SIGSYS, false);
        execv("/bin/sh", shell_command());
        _exit(1);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    expect_status(child);
    CHECK(*shared == (char)(before + 1));
}

static void never_called(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    _exit(128 + number);
}

CASE(vforked)
{
    handle_signal(SIGUSR1, never_called, 0);
    handle_signal(SIGSEGV, never_called, 0);
    WHILE_LEAKING {
        struct sigaction seen;
        run_by_vfork();
        CHECK(sigaction(SIGUSR1, NULL, &seen) == 0 && seen.sa_sigaction == never_called);
        CHECK(sigaction(SIGSEGV, NULL, &seen) == 0 && seen.sa_sigaction == never_called);
        CHECK(!signal_is_blocked(SIGSYS));
    }
}

static int use_inherited_heap(void *buffer)
{
    for (struct parcel *link = ballast; link; link = link->next)
        ((volatile struct parcel *)link)->word[1]++;
    return raw_syscall(SYS_uname, (long)buffer, 0, 0, 0) == 0 ? STATUS : 1;
}

static pid_t fork_without_handlers(size_t way)
{
    switch (way % 3) {
    case 0:
        return _Fork();
    case 1:
        return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    default:
        return (pid_t)raw_syscall(SYS_fork, 0, 0, 0, 0);
    }
}

/* The child inherits protected pages, and nothing tells the library that it exists. */
CASE(forked_without_handlers)
{
    size_t round = 0;
    WHILE_LEAKING {
        void *buffer = cold_buffer();
        pid_t child = fork_without_handlers(round++);
        if (child == 0)
            _exit(use_inherited_heap(buffer));
        expect_status(child);
    }
}

/* With one thread in the parent, glibc lets such a child allocate. */
CASE(child_without_handlers_allocates)
{
    struct parcel *parcel = parcel_new(1);
    for (size_t round = 0; round < 9; round++) {
        leak_bytes(30 * MIB);
        pid_t child = fork_without_handlers(round);
        if (child == 0) {
            leak_bytes(40 * MIB);
            _exit(parcel_intact(parcel, 1) ? STATUS : 1);
        }
        expect_status(child);
    }
}

/* No cycle starts while the last kind lives, so a second thread's leak would have no bound. */
CASE(cloned_onto_a_block)
{
    const int flags[] = {0, CLONE_VM | CLONE_VFORK, CLONE_VM};
    for (size_t round = 0; round < LEAK_MIB / 2; round++) {
        leak_bytes(2 * MIB);
        char *stack = malloc(STACK_BYTES);
        pid_t *noted = cold_buffer();
        int chosen = flags[round % COUNT_OF(flags)] | CLONE_PARENT_SETTID | SIGCHLD;
        pid_t child = clone(use_inherited_heap, stack + STACK_BYTES, chosen, cold_buffer(), noted);
        expect_status(child);
        CHECK(*noted == child);
        free(stack);
    }
}

static void *fork_and_leak(void *slots_of_main)
{
    pid_t child = fork_checked();
    if (child)
        exit_like(child);
    leak_elsewhere();
    parcels_verify(slots_of_main);
    CHECK(dlclose(plugin_open(0)) == 0);
    exit(memory_verdict());
}

/* In the child the main thread is gone, but its stack is still there to be read. */
CASE(forked_by_another_thread)
{
    parcel_slot slots[PARCELS];
    parcels_fill(slots);
    leak_bytes(64 * MIB);
    thread_join(thread_start(fork_and_leak, (void *)slots));
}

static struct parcel *parcel_of_handlers;

static void replace_parcel(void)
{
    CHECK(parcel_intact(parcel_of_handlers, 1));
    free(parcel_of_handlers);
    parcel_of_handlers = parcel_new(1);
    leak_bytes(64 * KIB);
}

static void fork_once(void)
{
    pid_t child = fork_checked();
    if (child == 0)
        _exit(parcel_intact(parcel_new(2), 2) ? STATUS : 1);
    expect_status(child);
}

CASE(fork_handlers_allocate)
{
    parcel_of_handlers = parcel_new(1);
    CHECK(pthread_atfork(replace_parcel, replace_parcel, replace_parcel) == 0);
    WHILE_LEAKING
        fork_once();
}

CASE(several_threads_fork_at_once)
{
    REPEAT_WHILE_LEAKING(fork_once, fork_once, fork_once);
}

CASE(generations_of_daemons)
{
    parcel_slot slots[PARCELS];
    parcels_fill(slots);
    for (int generation = 0; generation < 8; generation++) {
        leak_bytes(LEAK_MIB / 8 * MIB);
        pid_t child = fork_checked();
        if (child)
            exit_like(child);
    }
    parcels_verify(slots);
}

CASE(no_children_but_its_own)
{
    handle_signal(SIGCHLD, never_called, 0);
    WHILE_LEAKING
        CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}

/* A signal that is pending at the exec survives it, and would kill the new program. */
CASE(exec_during_cycles)
{
    for (unsigned round = 0; round < 12; round++) {
        pid_t child = fork_checked();
        if (child == 0) {
            if (round < 3) /* once for each way to execute */
                leak_and_judge_child();
            start_leaking();
            usleep(8000 + 3000 * round);
            if (round % 3 == 0)
                execle("/bin/sh", "sh", "-c", "exit 7", NULL, (char *[]){NULL});
            else if (round % 3 == 1)
                execvp("sh", shell_command());
            else
                raw_syscall(SYS_execve, (long)"/bin/sh", (long)shell_command(), (long)environ, 0);
            _exit(1);
        }
        expect_status(child);
    }
}

CASE(exec_fails_again_and_again)
{
    parcel_slot slots[PARCELS];
    parcels_fill(slots);
    WHILE_LEAKING {
        CHECK(execv("./missing", shell_command()) == -1 && errno == ENOENT);
        CHECK(execlp("gleaner-missing", "missing", NULL) == -1);
        write_to_ballast();
    }
    parcels_verify(slots);
}

CASE(exec_passes_on_signal_state)
{
    struct sigaction seen;
    stack_t stack;
    leak_bytes(64 * MIB);
    if (!getenv("RESTARTED")) {
        allow_signal(SIGSEGV, false);
        signal(SIGSYS, SIG_IGN);
        handle_signal(SIGBUS, never_called, 0);
        restart_with_limit(RLIMIT_CORE, 0);
    }
    leak();
    CHECK(signal_is_blocked(SIGSEGV) && !signal_is_blocked(SIGSYS));
    CHECK(sigaction(SIGSYS, NULL, &seen) == 0 && seen.sa_handler == SIG_IGN);
    CHECK(sigaction(SIGBUS, NULL, &seen) == 0 && seen.sa_handler == SIG_DFL);
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
}

static bool ignores_fault_signals(void)
{
    struct sigaction fault, trap;
    return sigaction(SIGSEGV, NULL, &fault) == 0 && fault.sa_handler == SIG_IGN &&
           sigaction(SIGSYS, NULL, &trap) == 0 && trap.sa_handler == SIG_IGN;
}

static pid_t restart_by_fork(void)
{
    pid_t child = fork_checked();
    if (child == 0)
        _exit(execv("/proc/self/exe", arguments));
    return child;
}

static pid_t restart_by_vfork(void)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(execv("/proc/self/exe", arguments));
    return child;
}

/* A failed exec must leave them ignored, and the cycles after it working. */
CASE(exec_keeps_fault_signals_ignored)
{
    if (getenv("RESTARTED"))
        exit(ignores_fault_signals() ? STATUS : EXIT_FAILURE);
    CHECK(signal(SIGSEGV, SIG_IGN) != SIG_ERR && signal(SIGSYS, SIG_IGN) != SIG_ERR);
    CHECK(setenv("RESTARTED", "1", 1) == 0);
    for (int round = 0; round < 4; round++) {
        leak_bytes(LEAK_MIB / 4 * MIB);
        write_to_ballast();
        CHECK(execv("/", arguments) == -1 && ignores_fault_signals());
        expect_status(round % 2 ? restart_by_vfork() : restart_by_fork());
    }
}
