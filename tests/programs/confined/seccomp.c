/* Programs that confine themselves by seccomp in mid-run. */
#include <semaphore.h>
#include <setjmp.h>
#include <sys/prctl.h>
#include <ucontext.h>

#include "../support/filter.h"
#include "../support/system.h"
#include "work.h"

static void install(struct filter *filter, unsigned flags)
{
    if (!filter_install(filter, flags))
        skip("the kernel has no seccomp filters");
}

/* The two arguments after the case's name say what to deny, and how. */
static void deny_as_told(unsigned flags)
{
    struct filter filter;
    CHECK(arguments[2] && arguments[3] && filter_deny(&filter, arguments[2], arguments[3]));
    install(&filter, flags);
}

CASE(one_thread)
{
    work_begin();
    deny_as_told(0);
    work(LEAK_MIB);
}

CASE(all_threads)
{
    work_begin();
    deny_as_told(SECCOMP_FILTER_FLAG_TSYNC);
    work(LEAK_MIB);
}

CASE(before_any_cycle)
{
    deny_as_told(0);
    work_begin();
    work(LEAK_MIB);
}

static void *await_cancellation(void *unused)
{
    for (;;)
        pause();
    return unused;
}

CASE(then_cancel)
{
    pthread_t thread = thread_start(await_cancellation, NULL);
    work_begin();
    deny_as_told(0);
    work(LEAK_MIB);
    CHECK(pthread_cancel(thread) == 0 && thread_join(thread) == PTHREAD_CANCELED);
}

CASE(then_exec)
{
    work_begin();
    deny_as_told(0);
    CHECK(execl(arguments[0], arguments[0], "seccomp/no_filter_of_its_own", NULL) == 0);
}

CASE(no_filter_of_its_own)
{
    work_begin();
    work(LEAK_MIB);
}

/* Enough for one cycle. */
CASE(brief)
{
    leak_bytes(24 * MIB);
}

CASE(too_brief_for_a_cycle)
{
    handle_signal(SIGPIPE, NULL, 0);
}

CASE(finds_no_zombie)
{
    siginfo_t info;
    work_begin();
    work(LEAK_MIB);
    CHECK(waitid(P_ALL, 0, &info, WEXITED | WNOHANG | __WALL) == -1 && errno == ECHILD);
}

static void install_inline(void)
{
    struct filter filter;
    CHECK(filter_deny(&filter, arguments[2], arguments[3]));
    const struct sock_fprog program = {filter.length, filter.code};
    if (prctl(PR_GET_SECCOMP) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0)
        skip("a filter cannot be told from the one that is in force already");
    CHECK(raw_syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)&program, 0) == 0);
}

CASE(by_inline_assembly)
{
    install_inline();
    work_begin();
    work(LEAK_MIB);
}

static atomic_bool is_confined, is_done;

static void *confine_and_wait(void *unused)
{
    install_inline();
    is_confined = true;
    while (!is_done)
        sched_yield();
    return unused;
}

CASE(by_inline_assembly_in_another_thread)
{
    const pthread_t thread = thread_start(confine_and_wait, NULL);
    while (!is_confined)
        sched_yield();
    work_begin();
    work(LEAK_MIB);
    is_done = true;
    thread_join(thread);
}

/* Just the calls that this program makes with glibc's malloc. */
static struct filter short_list(bool with_handlers)
{
    static const int calls[] = {SYS_read,      SYS_write,       SYS_lseek,  SYS_brk,
                                SYS_mmap,      SYS_munmap,      SYS_mremap, SYS_exit_group,
                                SYS_getrusage, SYS_rt_sigreturn};
    struct filter filter;
    filter_allow_only(&filter, calls, COUNT_OF(calls) - !with_handlers);
    return filter;
}

static void allow_little(unsigned flags)
{
    struct filter filter = short_list(false);
    work_begin();
    install(&filter, flags);
    work(64);
    bound_mib = LEAK_MIB;
}

CASE(allow_list)
{
    allow_little(0);
}

CASE(allow_list_for_all_threads)
{
    allow_little(SECCOMP_FILTER_FLAG_TSYNC);
}

/* Only read, write and the exit of a thread remain, so even glibc's heap cannot grow. */
CASE(strict_mode)
{
    work_begin();
    free(malloc(100));
    if (prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_STRICT) != 0)
        skip("strict mode is not available");
    for (int i = 0; i < 1000; i++) {
        free(malloc(100));
        write_to_ballast();
    }
    work(0);
    CHECK(write(STDOUT_FILENO, "done\n", 5) == 5);
    syscall(SYS_exit, 0);
}

static jmp_buf refused;

static void give_up_call(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    longjmp(refused, 1);
}

/* The jump keeps the handler's mask, which must hold nothing of ours. */
CASE(jump_out_of_a_trapped_call)
{
    struct filter filter;
    CHECK(filter_deny(&filter, "unshare", "trap"));
    handle_signal(SIGSYS, give_up_call, 0);
    handle_signal(SIGTERM, give_up_call, 0);
    install(&filter, 0);
    if (!setjmp(refused))
        CHECK(unshare(0) == 1);
    CHECK(!signal_is_blocked(SIGTERM));
}

static void emulate_call(int number, siginfo_t *info, void *context)
{
    CHECK(number == SIGSYS && info->si_syscall == SYS_membarrier);
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] = 42;
}

/* A sandbox that answers some calls itself needs SIGSYS, as the barrier does. */
CASE(own_sigsys_handler)
{
    struct filter filter;
    work_begin();
    handle_signal(SIGSYS, emulate_call, 0);
    CHECK(filter_deny(&filter, "membarrier", "trap"));
    install(&filter, 0);
    for (int i = 0; i < LEAK_MIB; i++) {
        work(1);
        CHECK(syscall(SYS_membarrier, 0, 0, 0) == 42);
        CHECK(raw_syscall(SYS_membarrier, 0, 0, 0, 0) == 42);
    }
}

static void make_forbidden_call(void)
{
    struct filter filter;
    CHECK(filter_deny(&filter, "membarrier", "trap"));
    install(&filter, 0);
    work(48);
    raw_syscall(SYS_membarrier, 0, 0, 0, 0);
}

CASE(violation_still_kills)
{
    work_begin();
    expect_death(SIGSYS, make_forbidden_call);
}

/* These two filters allow a handler to return, but not the default action to be put back. */
static void crash_under_short_list(void)
{
    struct filter filter = short_list(true);
    volatile char *sealed = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    install(&filter, 0);
    *sealed = 1;
}

static void trap_under_short_list(void)
{
    struct filter filter = short_list(true);
    filter.code[filter.length - 1].k = SECCOMP_RET_TRAP;
    work_begin();
    install(&filter, 0);
    raw_syscall(SYS_membarrier, 0, 0, 0, 0);
}

static void lose_only_thread(void)
{
    struct filter filter;
    CHECK(filter_deny(&filter, "membarrier", "kill-thread"));
    install(&filter, 0);
    work_begin();
    raw_syscall(SYS_membarrier, 0, 0, 0, 0);
}

CASE(deaths_keep_their_signals)
{
    expect_death(SIGSEGV, crash_under_short_list);
    expect_death(SIGSYS, trap_under_short_list);
    expect_death(SIGSYS, lose_only_thread);
}

static sem_t worked;

static void work_for_timer(union sigval unused)
{
    (void)unused;
    work_begin();
    work(LEAK_MIB);
    CHECK(sem_post(&worked) == 0);
}

/* The thread inherits the filter without passing through pthread_create. */
CASE(thread_that_libc_starts)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = work_for_timer};
    deny_as_told(0);
    CHECK(sem_init(&worked, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    CHECK(sem_wait(&worked) == 0);
}

static atomic_int mappers;

/* The calls are slow, so the other thread falls asleep on any lock around them. */
static void *map_and_unmap(void *filter)
{
    if (filter)
        install(filter, 0);
    for (mappers++; mappers < 2;)
        sched_yield();
    for (int i = 0; i < 20; i++) {
        void *memory = mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        CHECK(munmap(memory, 4 * MIB) == 0);
    }
    return NULL;
}

CASE(one_thread_cannot_wake_the_other)
{
    struct filter filter;
    CHECK(filter_deny(&filter, "futex", "kill"));
    const pthread_t confined = thread_start(map_and_unmap, &filter);
    map_and_unmap(NULL);
    thread_join(confined);
}

/* The first child becomes the namespace's init, and no other can be made once it has gone. */
CASE(first_child_of_a_pid_namespace)
{
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0)
        skip("namespaces are not available");
    work_begin();
    pid_t child = fork_checked();
    if (child == 0)
        _exit(getpid() != 1);
    CHECK(wait_status(child) == 0);
}

/* For a launcher that has made the namespace, and no child. */
CASE(first_child_of_an_inherited_namespace)
{
    leak_bytes(24 * MIB);
    pid_t child = fork_checked();
    if (child == 0)
        _exit(getpid() != 1);
    CHECK(wait_status(child) == 0);
}

CASE(freed_memory_goes_back)
{
    enum { PAGES = 16384 };
    static unsigned char resident[PAGES];
    char *volatile block = valloc(PAGES * PAGE);
    CHECK(block);
    free(memset(block, 1, PAGES * PAGE));
    CHECK(mincore(block, PAGES * PAGE, resident) != 0 || !(resident[PAGES / 2] & 1));
}

static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;

static void emulate_dispatched_call(int number, siginfo_t *info, void *context)
{
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    emulate_call(number, info, context);
}

/* An emulator takes Syscall User Dispatch, of which a thread has only one, for itself. */
CASE(own_dispatch)
{
    work_begin();
    handle_signal(SIGSYS, emulate_dispatched_call, 0);
    if (prctl(PR_SET_SYSCALL_USER_DISPATCH, (long)PR_SYS_DISPATCH_ON, 0L, 0L, &selector) != 0)
        skip("the kernel has no Syscall User Dispatch");
    for (int i = 0; i < LEAK_MIB; i++) {
        work(1);
        selector = SYSCALL_DISPATCH_FILTER_BLOCK;
        CHECK(raw_syscall(SYS_membarrier, 0, 0, 0, 0) == 42);
        selector = SYSCALL_DISPATCH_FILTER_BLOCK;
        CHECK(syscall(SYS_membarrier, 0, 0, 0) == 42);
    }
}

/* Returns the address that a filter sees. */
static NOINLINE uintptr_t call_from_here(long number, long *result)
{
    uintptr_t origin;
    __asm__ volatile("syscall; 1: lea 1b(%%rip), %1"
                     : "=a"(*result), "=r"(origin)
                     : "0"(number)
                     : "rcx", "r11", "memory");
    return origin;
}

/* A sandbox may let a call through from one instruction alone. */
CASE(filter_checks_the_origin)
{
    long parent, result;
    work_begin();
    const uint32_t origin = (uint32_t)call_from_here(SYS_getppid, &parent);
    struct filter filter = {
        {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 3),
         BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer)),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, origin, 1, 0),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)},
        6};
    CHECK(filter_install(&filter, 0));
    for (int i = 0; i < LEAK_MIB; i++) {
        work(1);
        call_from_here(SYS_getppid, &result);
        CHECK(result == parent);
    }
}
