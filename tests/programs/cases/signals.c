/* The program keeps every signal, mask, alternate stack and page protection for itself. */
#include <setjmp.h>

#include "../support/leak.h"
#include "../support/system.h"

CASE(all_signals_blocked)
{
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_SETMASK, &set, NULL);
    WHILE_LEAKING
        write_to_ballast();
    sigprocmask(SIG_SETMASK, NULL, &set);
    CHECK(sigismember(&set, SIGSEGV) && sigismember(&set, SIGSYS));
}

static void unexpected_signal(int number)
{
    _exit(128 + number);
}

/* As crash reporters do. None of the handlers may ever run. */
CASE(handlers_on_every_signal)
{
    leak_bytes(64 * MIB);
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, unexpected_signal);
    WHILE_LEAKING
        write_to_ballast();
    struct sigaction installed;
    CHECK(sigaction(SIGSEGV, NULL, &installed) == 0 && installed.sa_handler == unexpected_signal);
}

static sigjmp_buf recovery;
static void *volatile fault_address;

static void recover(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    fault_address = info->si_addr;
    siglongjmp(recovery, 1);
}

static NOINLINE bool write_faults(volatile char *address)
{
    if (sigsetjmp(recovery, 1))
        return fault_address == address;
    *address = 1;
    return false;
}

CASE(own_guard_pages_in_heap)
{
    handle_signal(SIGSEGV, recover, 0);
    char *block = aligned_alloc(PAGE, 4 * PAGE);
    CHECK(block && mprotect(block + PAGE, PAGE, PROT_READ) == 0);
    CHECK(mprotect(block + 2 * PAGE, PAGE, PROT_NONE) == 0);
    WHILE_LEAKING {
        CHECK(!write_faults(block) && write_faults(block + PAGE) && write_faults(block + 2 * PAGE));
        write_to_ballast();
    }
}

CASE(guard_pages_come_and_go)
{
    handle_signal(SIGSEGV, recover, 0);
    WHILE_LEAKING {
        char *page = (char *)(((uintptr_t)cold_buffer() + PAGE - 1) & -PAGE);
        CHECK(mprotect(page, PAGE, PROT_READ) == 0 && write_faults(page));
        CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0 && !write_faults(page));
    }
}

static void crash_after_cycles(void)
{
    leak_bytes(100 * MIB);
    volatile char *volatile nowhere = NULL;
    *nowhere = 1;
}

CASE(real_crash_still_crashes)
{
    start_leaking();
    expect_death(SIGSEGV, crash_after_cycles);
    while (still_leaking())
        usleep(1000);
}

static parcel_slot *ring[PARCELS];
static volatile size_t ticks;

static void rotate_ring(int number)
{
    (void)number;
    struct parcel *first = *ring[0];
    for (size_t i = 0; i + 1 < PARCELS; i++)
        *ring[i] = *ring[i + 1];
    *ring[PARCELS - 1] = first;
    ticks++;
}

static void start_rotating(void)
{
    for (size_t i = 0; i < PARCELS; i++) {
        CHECK(ring[i] = malloc(2 * PAGE));
        *ring[i] = parcel_new(i);
    }
    CHECK(sigaltstack(&(stack_t){.ss_sp = malloc(64 * KIB), .ss_size = 64 * KIB}, NULL) == 0);
    struct sigaction action = {.sa_handler = rotate_ring, .sa_flags = SA_ONSTACK};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    tick_every(1000);
}

static void stop_rotating(void)
{
    signal(SIGALRM, SIG_IGN);
    CHECK(ticks > 0);
    for (size_t i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(*ring[i], (i + ticks) % PARCELS));
}

/* The handler runs on a malloc'ed stack, with all signals masked, while its thread waits. */
CASE(handler_moves_pointers)
{
    start_rotating();
    WHILE_LEAKING
        pause();
    stop_rotating();
}

CASE(handler_interrupts_malloc)
{
    start_rotating();
    leak();
    stop_rotating();
}

CASE(sigwait_sees_nothing)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    WHILE_LEAKING
        CHECK(sigtimedwait(&all, NULL, &nap) == -1 && errno == EAGAIN);
}

static volatile sig_atomic_t interrupts;

static void count_interrupt(int number)
{
    (void)number;
    interrupts++;
}

/* system ignores these two for a while, and puts their actions back where no wrapper sees it. */
CASE(handlers_return_after_system)
{
    CHECK(signal(SIGINT, count_interrupt) != SIG_ERR &&
          signal(SIGQUIT, count_interrupt) != SIG_ERR);
    CHECK(system("exit 0") == 0);
    WHILE_LEAKING {
        interrupts = 0;
        CHECK(raise(SIGINT) == 0 && raise(SIGQUIT) == 0 && interrupts == 2);
        CHECK(!signal_is_blocked(SIGINT) && usleep(200) == 0);
    }
    CHECK(signal(SIGINT, SIG_DFL) == count_interrupt);
}

static void use_much_stack(int number, siginfo_t *info, void *context)
{
    char room[MIB];
    const uintptr_t interrupted = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
    CHECK(interrupted - (uintptr_t)__builtin_frame_address(0) < 64 * KIB);
    explicit_bzero(room, sizeof room);
    interrupts += info->si_signo == number;
}

/* With no alternate stack the flag means nothing, and the handler has the thread's own. */
CASE(on_stack_flag_without_a_stack)
{
    handle_signal(SIGUSR1, use_much_stack, SA_ONSTACK);
    WHILE_LEAKING {
        interrupts = 0;
        CHECK(raise(SIGUSR1) == 0 && interrupts == 1 && usleep(1000) == 0);
    }
}

static void *raise_with_all_masked(void *unused)
{
    interrupts = 0;
    CHECK(raise(SIGUSR1) == 0 && interrupts == 1);
    return unused;
}

/* As a crash reporter sets its handler. */
CASE(on_stack_flag_and_full_mask_without_a_stack)
{
    struct sigaction action = {.sa_sigaction = use_much_stack, .sa_flags = SA_ONSTACK | SA_SIGINFO};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    WHILE_LEAKING {
        raise_with_all_masked(NULL);
        thread_join(thread_start(raise_with_all_masked, NULL));
    }
}

static volatile sig_atomic_t deliveries;

static void count_delivery(int number)
{
    (void)number;
    deliveries++;
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* SIGSYS is one of those that are blocked only in appearance. */
CASE(bsd_and_system_v_functions)
{
    const int bit = 1 << (SIGSYS - 1);
    struct sigaction action;
    leak_bytes(64 * MIB);
    CHECK(sigset(SIGSYS, count_delivery) == SIG_DFL && sighold(SIGSYS) == 0);
    CHECK(raise(SIGSYS) == 0 && deliveries == 0 && sigblock(0) & bit);
    CHECK(sigrelse(SIGSYS) == 0 && deliveries == 1);
    CHECK(sigset(SIGSYS, SIG_HOLD) == count_delivery && sigset(SIGSYS, SIG_HOLD) == SIG_HOLD);
    CHECK(sigsetmask(0) & bit && !(sigblock(0) & bit));

    CHECK(sysv_signal(SIGSYS, count_delivery) == count_delivery && raise(SIGSYS) == 0);
    CHECK(deliveries == 2 && signal(SIGSYS, count_delivery) == SIG_DFL);
    CHECK(sigignore(SIGSYS) == 0 && raise(SIGSYS) == 0 && deliveries == 2);

    CHECK(siginterrupt(SIGUSR1, 1) == 0 && signal(SIGUSR1, count_delivery) == SIG_DFL);
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && !(action.sa_flags & SA_RESTART));
    CHECK(signal(SIGUSR1, SIG_ERR) == SIG_ERR && errno == EINVAL);
    CHECK(sighold(0) == -1 && sigignore(SIGKILL) == -1 && sigset(0, SIG_DFL) == SIG_ERR);
}
