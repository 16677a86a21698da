/* The program's own faults reach its handlers, or kill it, as they would without a barrier. */
#include <setjmp.h>
#include <ucontext.h>

#include "../support/leak.h"
#include "../support/system.h"

static char *volatile nowhere;
static volatile sig_atomic_t faults;

static void open_page(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    CHECK(info->si_code == SEGV_ACCERR);
    write_to_ballast();
    CHECK(mprotect((void *)((uintptr_t)info->si_addr & -PAGE), PAGE, PROT_READ | PROT_WRITE) == 0);
    faults++;
}

/* As another collector or a database would. Each protection must give exactly one fault. */
CASE(own_write_barrier)
{
    char *pages[] = {aligned_alloc(PAGE, PAGE), map_memory(PAGE)};
    handle_signal(SIGSEGV, open_page, 0);
    parcels_fill((void *)pages[0]);
    parcels_fill((void *)pages[1]);
    WHILE_LEAKING
        for (size_t i = 0; i < COUNT_OF(pages); i++) {
            faults = 0;
            CHECK(mprotect(pages[i], PAGE, PROT_READ) == 0 && usleep(200) == 0);
            parcels_verify((void *)pages[i]);
            parcels_fill((void *)pages[i]);
            CHECK(faults == 1);
        }
}

static void step_over_load(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(number == SIGSEGV && info->si_code == SEGV_MAPERR && info->si_addr == NULL);
    registers[REG_RIP] = registers[REG_RCX];
    registers[REG_RAX] = 42;
}

/* As a virtual machine turns a null pointer into an exception. */
CASE(handler_edits_the_context)
{
    handle_signal(SIGSEGV, step_over_load, 0);
    WHILE_LEAKING {
        long value = 0;
        __asm__ volatile("lea 1f(%%rip), %%rcx; mov (%0), %0; 1:"
                         : "+a"(value)
                         :
                         : "rcx", "memory");
        CHECK(value == 42);
        write_to_ballast();
    }
}

static __thread sigjmp_buf recovery;

static void recover(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    siglongjmp(recovery, number);
}

static NOINLINE int signal_from(void (*body)(void))
{
    switch (sigsetjmp(recovery, 1)) {
    case 0:
        body();
        return 0;
    case SIGSEGV:
        return SIGSEGV;
    case SIGBUS:
        return SIGBUS;
    default:
        return SIGILL;
    }
}

static void overflow_stack(void)
{
    for (;;)
        *(volatile char *)__builtin_alloca(KIB) = 1;
}

static void *overflow_again_and_again(void *unused)
{
    CHECK(sigaltstack(&(stack_t){.ss_sp = malloc(64 * KIB), .ss_size = 64 * KIB}, NULL) == 0);
    WHILE_LEAKING {
        CHECK(signal_from(overflow_stack) == SIGSEGV);
        write_to_ballast();
    }
    return unused;
}

CASE(main_stack_overflows)
{
    restart_with_limit(RLIMIT_STACK, MIB);
    handle_signal(SIGSEGV, recover, SA_ONSTACK);
    overflow_again_and_again(NULL);
}

CASE(thread_stack_overflows)
{
    restart_with_limit(RLIMIT_STACK, MIB);
    handle_signal(SIGSEGV, recover, SA_ONSTACK);
    thread_join(thread_start(overflow_again_and_again, NULL));
}

static void write_beyond_file(void)
{
    static volatile char *page;
    if (!page)
        page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0);
    *page = 1;
}

static void run_invalid_instruction(void)
{
    __builtin_trap();
}

static void run_data(void)
{
    ((void (*)(void))cold_buffer())();
}

static void write_to_constant(void)
{
    *(volatile char *)"constant" = 1;
}

CASE(other_faults_reach_their_handlers)
{
    handle_signal(SIGSEGV, recover, 0);
    handle_signal(SIGBUS, recover, 0);
    handle_signal(SIGILL, recover, 0);
    WHILE_LEAKING {
        CHECK(signal_from(write_beyond_file) == SIGBUS);
        CHECK(signal_from(run_invalid_instruction) == SIGILL);
        CHECK(signal_from(run_data) == SIGSEGV && signal_from(write_to_constant) == SIGSEGV);
    }
}

static void (*fatal_step)(void);

static void take_fatal_step_during_cycles(void)
{
    leak_bytes(40 * MIB);
    fatal_step();
}

static void dies_of(int number, void (*step)(void))
{
    fatal_step = step;
    expect_death(number, take_fatal_step_during_cycles);
}

static void fault_while_blocked(void)
{
    handle_signal(SIGSEGV, open_page, 0);
    allow_signal(SIGSEGV, false);
    *nowhere = 1;
}

static void fault_while_ignored(void)
{
    signal(SIGSEGV, SIG_IGN);
    *nowhere = 1;
}

static void fault_again(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    CHECK(++faults == 1);
    *nowhere = 1;
}

static void fault_in_handler(void)
{
    handle_signal(SIGSEGV, fault_again, 0);
    *nowhere = 1;
}

static void write_to_guarded_block(void)
{
    char *block = aligned_alloc(PAGE, PAGE);
    CHECK(block && mprotect(block, PAGE, PROT_READ) == 0);
    *(volatile char *)block = 1;
}

CASE(unhandled_faults_kill)
{
    leak_bytes(64 * MIB);
    dies_of(SIGSEGV, fault_while_blocked);
    dies_of(SIGSEGV, fault_while_ignored);
    dies_of(SIGSEGV, fault_in_handler);
    dies_of(SIGSEGV, write_to_guarded_block);
    dies_of(SIGSEGV, overflow_stack);
    dies_of(SIGBUS, write_beyond_file);
}

static void send_sigsegv(void)
{
    kill(getpid(), SIGSEGV);
    sleep(5);
}

static void send_sigsys(void)
{
    raise(SIGSYS);
}

static void report_and_raise(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    signal(number, SIG_DFL);
    raise(number);
}

static void crash_with_reporter(void)
{
    handle_signal(SIGSEGV, report_and_raise, 0);
    *nowhere = 1;
}

CASE(sent_signals_kill)
{
    leak_bytes(64 * MIB);
    dies_of(SIGSEGV, send_sigsegv);
    dies_of(SIGSYS, send_sigsys);
    dies_of(SIGSEGV, crash_with_reporter);
    dies_of(SIGABRT, abort);
}
