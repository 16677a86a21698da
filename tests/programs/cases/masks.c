/* SIGSEGV, SIGBUS and SIGSYS can be blocked, sent and waited for like any other signal, by any
 * means, although a collector needs all three. */
#include <poll.h>
#include <setjmp.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <ucontext.h>

#include "../support/leak.h"
#include "../support/system.h"

static const int contested[] = {SIGSEGV, SIGBUS, SIGSYS};
static const uint64_t all_contested = 1 << (SIGSEGV - 1) | 1 << (SIGBUS - 1) | 1 << (SIGSYS - 1);

static uint64_t exchange_mask_inline(int how, uint64_t mask)
{
    uint64_t before = 0;
    CHECK(raw_syscall(SYS_rt_sigprocmask, how, (long)&mask, (long)&before, sizeof mask) == 0);
    return before;
}

static void block_all(void)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
}

static sigjmp_buf recovery;

static void recover(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    siglongjmp(recovery, number);
}

static void *unblock_and_fault(void *nowhere)
{
    CHECK((exchange_mask_inline(SIG_SETMASK, 0) & all_contested) == all_contested);
    if (!sigsetjmp(recovery, 0))
        *(volatile int *)nowhere = 1;
    return nowhere;
}

/* As Go does with cgo: libc blocks every signal for a new thread, which unblocks them by itself. */
CASE(undone_by_inline_call)
{
    handle_signal(SIGSEGV, recover, 0);
    block_all();
    thread_join(thread_start(unblock_and_fault, NULL));
    WHILE_LEAKING
        thread_join(thread_start(unblock_and_fault, NULL));
}

CASE(set_one_way_and_read_another)
{
    WHILE_LEAKING {
        exchange_mask_inline(SIG_BLOCK, all_contested);
        write_to_ballast();
        CHECK(usleep(100) == 0 && signal_is_blocked(SIGSEGV) && signal_is_blocked(SIGSYS));
        allow_signal(SIGSEGV, true);
        write_to_ballast();
        CHECK(exchange_mask_inline(SIG_SETMASK, 0) == (all_contested & ~(1U << (SIGSEGV - 1))));
        write_to_ballast();
        CHECK(usleep(100) == 0 && !signal_is_blocked(SIGSYS));
    }
}

static void compute_with_all_blocked(void)
{
    block_all();
    WHILE_LEAKING {
        char deep[2 * PAGE];
        explicit_bzero(deep, sizeof deep);
        free(malloc(LARGE_BYTES));
        CHECK(usleep(10) == 0 && signal_is_blocked(SIGSEGV));
        write_to_ballast();
    }
}

CASE(all_blocked_on_a_stack_in_the_heap)
{
    static ucontext_t caller, coroutine;
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = malloc(MIB), .ss_size = MIB};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, compute_with_all_blocked, 0);
    CHECK(swapcontext(&caller, &coroutine) == 0);
}

static siginfo_t received;
static volatile sig_atomic_t deliveries;

static void receive(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    received = *info;
    deliveries++;
}

/* Each takes a signal that is pending, and leaves its details in `received`. */

static void take_by_unblocking(const sigset_t *set, const sigset_t *others)
{
    CHECK(sigprocmask(SIG_SETMASK, others, NULL) == 0 && sigprocmask(SIG_BLOCK, set, NULL) == 0);
}

static void take_by_suspending(const sigset_t *set, const sigset_t *others)
{
    CHECK(set && sigsuspend(others) == -1 && errno == EINTR);
}

static void take_by_inline_suspending(const sigset_t *set, const sigset_t *others)
{
    CHECK(set && raw_syscall(SYS_rt_sigsuspend, (long)others, sizeof(uint64_t), 0, 0) == -EINTR);
}

static void take_by_ppoll(const sigset_t *set, const sigset_t *others)
{
    CHECK(set && ppoll(NULL, 0, NULL, others) == -1 && errno == EINTR);
}

static void take_by_pselect(const sigset_t *set, const sigset_t *others)
{
    CHECK(set && pselect(0, NULL, NULL, NULL, NULL, others) == -1 && errno == EINTR);
}

static void take_by_epoll(const sigset_t *set, const sigset_t *others)
{
    const int epoll = epoll_create1(0);
    CHECK(set && epoll_pwait(epoll, &(struct epoll_event){0}, 1, -1, others) == -1);
    CHECK(errno == EINTR && close(epoll) == 0);
}

static void take_by_waiting(const sigset_t *set, const sigset_t *others)
{
    CHECK(others && sigtimedwait(set, &received, &(struct timespec){0}) > 0);
    deliveries++;
}

static void take_by_inline_waiting(const sigset_t *set, const sigset_t *others)
{
    CHECK(others &&
          raw_syscall(SYS_rt_sigtimedwait, (long)set, (long)&received, 0, sizeof(uint64_t)) > 0);
    deliveries++;
}

static void take_from_descriptor(const sigset_t *set, const sigset_t *others)
{
    struct signalfd_siginfo info;
    struct pollfd file = {.fd = signalfd(-1, set, 0), .events = POLLIN};
    CHECK(others && poll(&file, 1, -1) == 1 && read(file.fd, &info, sizeof info) == sizeof info);
    received = (siginfo_t){.si_signo = (int)info.ssi_signo, .si_code = info.ssi_code};
    received.si_pid = (pid_t)info.ssi_pid;
    received.si_int = info.ssi_int;
    deliveries += close(file.fd) == 0;
}

static void (*const takers[])(const sigset_t *set, const sigset_t *others) = {
    take_by_unblocking, take_by_suspending,   take_by_inline_suspending,
    take_by_ppoll,      take_by_pselect,      take_by_epoll,
    take_by_waiting,    take_from_descriptor, take_by_inline_waiting};

static void expect_signal(int number, size_t taker, int value)
{
    sigset_t set, others;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigfillset(&others);
    sigdelset(&others, number);
    CHECK(deliveries == 0);
    takers[taker](&set, &others);
    CHECK(deliveries == 1 && received.si_signo == number && received.si_code == SI_QUEUE);
    CHECK(received.si_pid == getpid() && received.si_int == value);
    deliveries = 0;
}

static void handle_and_block(void)
{
    for (size_t i = 0; i < COUNT_OF(contested); i++)
        handle_signal(contested[i], receive, 0);
    block_all();
}

static void send_and_take(int (*send)(int number, union sigval value))
{
    enum { WAYS = COUNT_OF(contested) * COUNT_OF(takers) };
    handle_and_block();
    size_t round = 0;
    start_leaking();
    for (; round < WAYS || !leak_finished; round++) {
        const int number = contested[round / COUNT_OF(takers) % COUNT_OF(contested)];
        sigset_t pending;
        CHECK(send(number, (union sigval){.sival_int = (int)round}) == 0);
        write_to_ballast();
        CHECK(usleep(500) == 0 && sigpending(&pending) == 0 && sigismember(&pending, number));
        expect_signal(number, round % COUNT_OF(takers), (int)round);
    }
    CHECK(!still_leaking());
}

static int send_to_process(int number, union sigval value)
{
    return sigqueue(getpid(), number, value);
}

static int send_to_thread(int number, union sigval value)
{
    return pthread_sigqueue(pthread_self(), number, value);
}

CASE(sent_to_the_process_while_blocked)
{
    send_and_take(send_to_process);
}

CASE(sent_to_the_thread_while_blocked)
{
    send_and_take(send_to_thread);
}

CASE(pending_throughout_a_leak)
{
    handle_and_block();
    for (size_t i = 0; i < COUNT_OF(contested); i++)
        CHECK(send_to_process(contested[i], (union sigval){.sival_int = 1}) == 0 &&
              send_to_thread(contested[i], (union sigval){.sival_int = 2}) == 0);
    leak();
    for (size_t i = 0; i < COUNT_OF(contested); i++) {
        expect_signal(contested[i], 1, 2);
        expect_signal(contested[i], 1, 1);
    }
}

static int ends[2];

static void *answer_signals(void *sender)
{
    sigset_t set = {{all_contested}};
    for (siginfo_t info; sigwaitinfo(&set, &info) > 0;) {
        CHECK(info.si_code == SI_USER && info.si_pid == *(pid_t *)sender);
        CHECK(write(ends[1], &info.si_signo, sizeof(int)) == sizeof(int));
    }
    CHECK(false);
    return NULL;
}

/* The kernel gives a signal to any thread that does not really block it. */
static void take_signals_from_outside(void (*work)(void))
{
    static pid_t sender;
    const pid_t receiver = getpid();
    block_all();
    CHECK(pipe(ends) == 0);
    sender = fork_checked();
    for (size_t round = 0; sender == 0; round++) {
        int number = contested[round % COUNT_OF(contested)], answer = 0;
        if (close(ends[1]), kill(receiver, number), read(ends[0], &answer, sizeof answer) <= 0)
            _exit(0);
        CHECK(answer == number && usleep(2000) == 0);
    }
    thread_start(answer_signals, &sender);
    WHILE_LEAKING {
        write_to_ballast();
        work();
    }
    CHECK(kill(sender, SIGKILL) == 0 && wait_status(sender) == SIGKILL);
}

static void doze(void)
{
    CHECK(usleep(100) == 0);
}

CASE(sent_from_outside_to_a_waiting_thread)
{
    take_signals_from_outside(doze);
}

static void run_true(const posix_spawn_file_actions_t *actions)
{
    static char name[] = "true";
    pid_t child;
    CHECK(posix_spawnp(&child, name, actions, NULL, (char *[]){name, NULL}, (char *[]){NULL}) == 0);
    CHECK(wait_status(child) == 0);
}

/* libc blocks every signal for these, in calls that no wrapper sees. */
static void make_thread_and_process(void)
{
    for (int i = 0; i < 8; i++)
        thread_join(thread_start(idle_thread_main, NULL));
    run_true(NULL);
}

CASE(sent_from_outside_during_spawning)
{
    take_signals_from_outside(make_thread_and_process);
}

/* The child of posix_spawn waits to open a FIFO, until the sender has done. */
static _Noreturn void send_to_group_on_request(int requests)
{
    CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
    for (int number; read(requests, &number, sizeof number) > 0;) {
        CHECK(usleep(5000) == 0 && kill(0, number) == 0 && usleep(2000) == 0);
        CHECK(close(open("fifo", O_WRONLY)) == 0);
        CHECK(write(requests, "", 1) == 1); /* or the next child might find it still open */
    }
    _exit(0);
}

/* The child gets the signal too, has the same memory, and must not be woken by it. */
CASE(sent_to_the_group_during_spawning)
{
    sigset_t set = {{all_contested}};
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    CHECK(mkfifo("fifo", 0600) == 0 && setpgid(0, 0) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    const pid_t sender = fork_checked();
    if (sender == 0) {
        close(ends[1]);
        send_to_group_on_request(ends[0]);
    }
    posix_spawn_file_actions_t actions;
    CHECK(posix_spawn_file_actions_init(&actions) == 0);
    CHECK(posix_spawn_file_actions_addopen(&actions, 0, "fifo", O_RDONLY, 0) == 0);
    size_t round = 0;
    WHILE_LEAKING {
        const int number = contested[round++ % COUNT_OF(contested)];
        CHECK(write(ends[1], &number, sizeof number) == sizeof number);
        run_true(&actions);
        CHECK(sigwaitinfo(&set, NULL) == number);
        CHECK(read(ends[1], &(char){0}, 1) == 1);
    }
    CHECK(close(ends[1]) == 0 && wait_status(sender) == 0 && unlink("fifo") == 0);
}

/* The kernel answers with EFAULT, where touching the memory would raise a signal. */
CASE(unreadable_data_while_blocked)
{
    const int file = memfd_create("served", 0), epoll = epoll_create1(0);
    CHECK(ftruncate(file, 2 * PAGE) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    void *const bad[] = {mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0),
                         mmap(NULL, 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    CHECK(ftruncate(file, 0) == 0);
    block_all();
    WHILE_LEAKING
        for (size_t i = 0; i < COUNT_OF(bad); i++) {
            CHECK(write(ends[1], bad[i], 2 * PAGE) == -1 && errno == EFAULT);
            CHECK(writev(ends[1], bad[i], 2) == -1 && errno == EFAULT);
            CHECK(readv(ends[0], bad[i], 2) == -1 && errno == EFAULT);
            CHECK(sendmsg(ends[1], bad[i], 0) == -1 && errno == EFAULT);
            CHECK(recvmsg(ends[0], bad[i], 0) == -1 && errno == EFAULT);
            CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], bad[i]) == -1 && errno == EFAULT);
            CHECK(sigaltstack(bad[i], NULL) == -1 && errno == EFAULT);
            CHECK(sigaltstack(NULL, bad[i]) == -1 && errno == EFAULT);
            CHECK(raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)bad[i], 8) == -EFAULT);
            CHECK(raw_syscall(SYS_write, ends[1], (long)bad[i], PAGE, 0) == -EFAULT);
        }
}

#define HAS_ALL_CONTESTED(field)    \
    "test $((0x$(sed -n 's/^" field \
    ":\\s*........//p' /proc/self/status) & 0x40000440)) = 1073742912"

CASE(inherited_through_spawning)
{
    const char *const command[] = {"grep", "-q", "^SigBlk:.*40000440$", "/proc/self/status", NULL};
    for (size_t i = 0; i < COUNT_OF(contested); i++) {
        allow_signal(contested[i], false);
        CHECK(signal(contested[i], SIG_IGN) != SIG_ERR);
    }
    WHILE_LEAKING {
        pid_t child;
        CHECK(posix_spawnp(&child, *command, NULL, NULL, (char **)command, environ) == 0);
        CHECK(wait_status(child) == 0 && system(HAS_ALL_CONTESTED("SigIgn")) == 0);
        CHECK(pclose(popen(HAS_ALL_CONTESTED("SigIgn"), "r")) == 0);
    }
}

static void die_again(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    signal(number, SIG_DFL);
    kill(getpid(), number);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static NOINLINE size_t allocate_ever_deeper(size_t depth)
{
    void *volatile block = malloc(40000);
    return depth == SIZE_MAX ? 0 : allocate_ever_deeper(depth + 1) + (block != NULL);
}

static void overflow_in_malloc(void)
{
    static char stack[64 * KIB];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){200000, 200000}) == 0);
    handle_signal(SIGSEGV, die_again, SA_ONSTACK);
    leak_bytes(10 * MIB);
    allocate_ever_deeper(0);
}

/* The handler may run over one of the allocator's locks. */
CASE(crash_handler_kills_the_process)
{
    for (int i = 0; i < 8; i++)
        expect_death(SIGSEGV, overflow_in_malloc);
    leak();
}

static void spawn_and_signal_child(void)
{
    char *command[] = {(char[]){"sh"}, (char[]){"-c"}, (char[]){"kill -SYS $$"}, NULL};
    pid_t child;
    CHECK(posix_spawn(&child, "/bin/sh", NULL, NULL, command, (char *[]){NULL}) == 0);
    CHECK(wait_status(child) == 0);
}

CASE(children_of_many_threads_inherit_an_ignored_signal)
{
    signal(SIGSYS, SIG_IGN);
    REPEAT_WHILE_LEAKING(spawn_and_signal_child, spawn_and_signal_child, spawn_and_signal_child);
}
