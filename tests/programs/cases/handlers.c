/* Handlers, masks and alternate stacks look and act as the program set them up. */
#include <execinfo.h>
#include <poll.h>
#include <setjmp.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <ucontext.h>

#include "../support/leak.h"
#include "../support/system.h"

static const int contested[] = {SIGSEGV, SIGSYS, SIGBUS, SIGUSR1};
static volatile sig_atomic_t calls, blocked_inside, last_code;

static void observe(int number, siginfo_t *info, void *context)
{
    CHECK(info->si_signo == number);
    CHECK(!sigismember(&((ucontext_t *)context)->uc_sigmask, number));
    write_to_ballast();
    blocked_inside = signal_is_blocked(number);
    last_code = info->si_code;
    calls++;
}

static void raise_and_count(int number)
{
    calls = 0;
    CHECK(raise(number) == 0 && calls == 1 && last_code == SI_TKILL && !signal_is_blocked(number));
}

CASE(flags_are_kept_and_obeyed)
{
    const int visible = SA_SIGINFO | SA_NODEFER | SA_RESTART | SA_ONSTACK;
    WHILE_LEAKING
        for (size_t i = 0; i < COUNT_OF(contested); i++) {
            struct sigaction seen;
            handle_signal(contested[i], observe, SA_NODEFER);
            raise_and_count(contested[i]);
            CHECK(!blocked_inside && sigaction(contested[i], NULL, &seen) == 0);
            CHECK(seen.sa_sigaction == observe && !sigismember(&seen.sa_mask, SIGTERM));
            CHECK((seen.sa_flags & visible) == (SA_SIGINFO | SA_NODEFER));
            handle_signal(contested[i], observe, (int)SA_RESETHAND);
            raise_and_count(contested[i]);
            CHECK(blocked_inside && signal(contested[i], SIG_IGN) == SIG_DFL);
            CHECK(raise(contested[i]) == 0 && calls == 1);
        }
}

CASE(dispositions_start_as_default)
{
    WHILE_LEAKING {
        struct sigaction seen;
        stack_t stack;
        sigset_t pending;
        for (int number = 1; number <= SIGRTMAX; number++)
            if (sigaction(number, NULL, &seen) == 0)
                CHECK(seen.sa_handler == SIG_DFL || seen.sa_handler == SIG_IGN);
        CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
        CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    }
}

CASE(blocked_signals_stay_pending)
{
    WHILE_LEAKING
        for (size_t i = 0; i < COUNT_OF(contested); i++) {
            sigset_t pending;
            handle_signal(contested[i], observe, 0);
            allow_signal(contested[i], false);
            calls = 0;
            CHECK(raise(contested[i]) == 0);
            write_to_ballast();
            CHECK(sigpending(&pending) == 0 && sigismember(&pending, contested[i]) && calls == 0);
            allow_signal(contested[i], true);
            CHECK(calls == 1);
        }
}

static volatile sig_atomic_t ticks_left = 20000;

static void count_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    if (--ticks_left == 0)
        tick_every(0);
}

/* Another signal may come at any instruction of the unblocking. */
CASE(pending_signal_arrives_once)
{
    leak();
    handle_signal(SIGSEGV, observe, 0);
    handle_signal(SIGALRM, count_tick, 0);
    for (tick_every(50); ticks_left > 0;) {
        allow_signal(SIGSEGV, false);
        calls = 0;
        CHECK(raise(SIGSEGV) == 0);
        allow_signal(SIGSEGV, true);
        CHECK(calls == 1);
    }
}

static void *check_inherited_mask(void *unused)
{
    write_to_ballast();
    CHECK(signal_is_blocked(SIGSEGV) && !signal_is_blocked(SIGSYS));
    return unused;
}

CASE(threads_inherit_the_mask)
{
    allow_signal(SIGSEGV, false);
    WHILE_LEAKING
        thread_join(thread_start(check_inherited_mask, NULL));
}

/* Each of these sets the mask without calling sigprocmask. */
CASE(masks_set_by_other_means)
{
    static sigjmp_buf saved;
    static ucontext_t context;
    static volatile bool again;
    const uint64_t faults = 1 << (SIGSEGV - 1) | 1 << (SIGSYS - 1);
    WHILE_LEAKING {
        CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &faults, NULL, sizeof faults) == 0);
        write_to_ballast();
        if (!sigsetjmp(saved, 1)) {
            allow_signal(SIGSEGV, true);
            siglongjmp(saved, 1);
        }
        write_to_ballast();
        CHECK(signal_is_blocked(SIGSEGV) && signal_is_blocked(SIGSYS));
        again = false;
        CHECK(getcontext(&context) == 0);
        if (!again) {
            again = true;
            sigfillset(&context.uc_sigmask);
            setcontext(&context);
        }
        write_to_ballast();
        CHECK(getppid() >= 0 && signal_is_blocked(SIGTERM));
        sigemptyset(&context.uc_sigmask);
        CHECK(sigprocmask(SIG_SETMASK, &context.uc_sigmask, NULL) == 0);
    }
}

static void touch_heap(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    write_to_ballast();
    CHECK(signal_is_blocked(SIGSEGV) && signal_is_blocked(SIGTERM));
}

CASE(handler_runs_under_a_temporary_mask)
{
    sigset_t all_but_one;
    sigfillset(&all_but_one);
    sigdelset(&all_but_one, SIGUSR1);
    handle_signal(SIGUSR1, touch_heap, 0);
    allow_signal(SIGUSR1, false);
    WHILE_LEAKING {
        CHECK(raise(SIGUSR1) == 0 && sigsuspend(&all_but_one) == -1 && errno == EINTR);
        CHECK(raise(SIGUSR1) == 0 && ppoll(NULL, 0, NULL, &all_but_one) == -1 && errno == EINTR);
        CHECK(signal_is_blocked(SIGUSR1) && !signal_is_blocked(SIGSEGV));
    }
}

static int ends[2];

static void feed_pipe(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    int saved = errno;
    CHECK(write(ends[1], "x", 1) == 1);
    errno = saved;
}

CASE(own_signals_still_interrupt)
{
    CHECK(pipe(ends) == 0);
    FILE *stream = fdopen(ends[0], "r");
    CHECK(stream);
    handle_signal(SIGALRM, observe, 0);
    tick_every(2000);
    WHILE_LEAKING {
        struct timespec *rest = cold_buffer();
        CHECK(read(ends[0], cold_buffer(), 1) == -1 && errno == EINTR);
        CHECK(raw_syscall(SYS_read, ends[0], (long)cold_buffer(), 1, 0) == -EINTR);
        CHECK(fgetc(stream) == EOF && errno == EINTR);
        CHECK(nanosleep(&(struct timespec){100, 0}, rest) == -1 && errno == EINTR);
        CHECK(rest->tv_sec > 50 && rest->tv_sec <= 100);
    }
    tick_every(0);
}

CASE(own_signals_still_restart)
{
    CHECK(pipe(ends) == 0);
    handle_signal(SIGALRM, feed_pipe, SA_RESTART);
    tick_every(2000);
    WHILE_LEAKING {
        CHECK(read(ends[0], cold_buffer(), 1) == 1);
        CHECK(raw_syscall(SYS_read, ends[0], (long)cold_buffer(), 1, 0) == 1);
    }
    tick_every(0);
}

static sigjmp_buf escape;

static void jump_out(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    siglongjmp(escape, 1);
}

static NOINLINE void read_until_timeout(bool inline_call)
{
    void *buffer = cold_buffer();
    if (sigsetjmp(escape, 1))
        return;
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 500}, NULL) == 0);
    long result =
        inline_call ? raw_syscall(SYS_read, ends[0], (long)buffer, 1, 0) : read(ends[0], buffer, 1);
    check_failed(__FILE__, __LINE__, result < 0 ? "read failed" : "read returned");
}

/* The thread never returns from the wait, and must no longer count as waiting. */
CASE(jump_out_of_a_blocked_call)
{
    parcel_slot slots[PARCELS];
    CHECK(pipe(ends) == 0);
    handle_signal(SIGALRM, jump_out, 0);
    size_t round = 0;
    WHILE_LEAKING {
        read_until_timeout(round++ % 2);
        parcels_fill(slots);
        for (int i = 0; i < 50; i++)
            write_to_ballast();
        parcels_verify(slots);
    }
}

static atomic_int queued;

static void count_in_order(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    write_to_ballast();
    CHECK(info->si_value.sival_int == queued++);
}

static void *work_until_told(void *stop)
{
    while (!*(atomic_bool *)stop) {
        write_to_ballast();
        free(malloc(100));
        poll(NULL, 0, 0);
        getppid();
    }
    return NULL;
}

CASE(queued_signals_arrive_once_and_in_order)
{
    static atomic_bool stop;
    int sent = 0;
    handle_signal(SIGRTMIN, count_in_order, 0);
    pthread_t target = thread_start(work_until_told, &stop);
    WHILE_LEAKING {
        for (int i = 0; i < 8; i++)
            CHECK(pthread_sigqueue(target, SIGRTMIN, (union sigval){.sival_int = sent++}) == 0);
        while (queued != sent)
            usleep(100);
    }
    stop = true;
    thread_join(target);
}

/* With the signal blocked in all of the program's threads, no other may be there to take it. */
CASE(process_signals_wait_for_the_program)
{
    sigset_t all;
    sigfillset(&all);
    leak_bytes(48 * MIB);
    CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    int descriptor = signalfd(-1, &all, 0);
    WHILE_LEAKING {
        struct signalfd_siginfo *info = cold_buffer();
        CHECK(kill(getpid(), SIGTERM) == 0 && usleep(500) == 0);
        CHECK(read(descriptor, info, 2 * sizeof *info) == sizeof *info &&
              info->ssi_signo == SIGTERM);
        CHECK(kill(getpid(), SIGRTMAX) == 0 && sigwaitinfo(&all, cold_buffer()) == SIGRTMAX);
    }
}

static stack_t alternate;

static void check_on_alternate_stack(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    stack_t seen;
    CHECK((uintptr_t)&seen - (uintptr_t)alternate.ss_sp < alternate.ss_size);
    write_to_ballast();
    CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_ONSTACK);
    CHECK(seen.ss_sp == alternate.ss_sp && seen.ss_size == alternate.ss_size);
    CHECK(sigaltstack(&alternate, NULL) == -1 && errno == EPERM);
    calls++;
}

static void check_on_own_stack(int number, siginfo_t *info, void *frame)
{
    (void)number, (void)info;
    CHECK((uintptr_t)&frame - (uintptr_t)alternate.ss_sp >= alternate.ss_size);
    CHECK((uintptr_t)arguments - (uintptr_t)&frame < MIB);
    calls++;
}

/* It has room for one signal frame and the handler, but not for a second frame. */
CASE(small_alternate_stack)
{
    const size_t bytes = (size_t)sysconf(_SC_MINSIGSTKSZ) + 2 * KIB;
    char *memory = map_memory(PAGE + bytes);
    CHECK(mprotect(memory, PAGE, PROT_NONE) == 0);
    alternate = (stack_t){.ss_sp = memory + PAGE, .ss_size = bytes};
    CHECK(sigaltstack(&alternate, NULL) == 0);
    handle_signal(SIGUSR1, check_on_alternate_stack, SA_ONSTACK);
    handle_signal(SIGUSR2, check_on_own_stack, 0);
    WHILE_LEAKING {
        calls = 0;
        CHECK(raise(SIGUSR1) == 0 && raise(SIGUSR2) == 0 && calls == 2);
    }
}

CASE(alternate_stack_keeps_changing)
{
    char *stacks[64];
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        CHECK(stacks[i] = malloc(64 * KIB));
    handle_signal(SIGUSR1, check_on_alternate_stack, SA_ONSTACK);
    size_t next = 0;
    WHILE_LEAKING {
        alternate = (stack_t){.ss_sp = stacks[next++ % COUNT_OF(stacks)], .ss_size = 64 * KIB};
        calls = 0;
        CHECK(sigaltstack(&alternate, NULL) == 0 && raise(SIGUSR1) == 0 && calls == 1);
        CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
        write_to_ballast();
    }
}

static void *volatile expected_frame;

static void find_expected_frame(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    void *frames[64];
    int count = backtrace(frames, COUNT_OF(frames));
    while (count && frames[count - 1] != expected_frame)
        count--;
    CHECK(count > 0);
}

static NOINLINE void wait_in_known_frame(FILE *stream)
{
    expected_frame = __builtin_return_address(0);
    tick_every(1000);
    CHECK(pause() == -1 && fgetc(stream) == EOF && errno == EINTR);
    tick_every(0);
}

/* As profilers and crash reporters do. */
CASE(backtrace_from_a_handler)
{
    void *first_use_loads_a_library;
    CHECK(backtrace(&first_use_loads_a_library, 1) == 1 && pipe(ends) == 0);
    FILE *stream = fdopen(ends[0], "r");
    handle_signal(SIGALRM, find_expected_frame, 0);
    WHILE_LEAKING
        wait_in_known_frame(stream);
}

CASE(stopped_and_continued)
{
    parcel_slot slots[PARCELS];
    pid_t child = fork_checked();
    if (child == 0) {
        parcels_fill(slots);
        leak_elsewhere();
        parcels_verify(slots);
        _exit(memory_verdict());
    }
    int status;
    do {
        CHECK(kill(child, SIGCONT) == 0 && usleep(5000) == 0 && kill(child, SIGSTOP) == 0);
        CHECK(waitpid(child, &status, WUNTRACED) == child && usleep(2000) == 0);
    } while (WIFSTOPPED(status));
    CHECK(WIFEXITED(status));
    if (WEXITSTATUS(status))
        exit(WEXITSTATUS(status));
    leak_bytes(64 * MIB);
}
