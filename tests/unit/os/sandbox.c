/* Which of our own calls reach a seccomp filter. */
#include <fcntl.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../support/tap.h"

#include "os/sandbox.h"
#include "os/syscall.h"
#include "os/task.h"
#include "start/startup.h"
#include "syscalls/request.h"

static void refuses_what_was_not_tried(void)
{
    const struct system_call *call = SYSTEM_CALL(SYS_getppid);
    sandbox_suspect_filter();
    CHECK_EQUAL(os_attempt(call), -EPERM);
    sandbox_set_verdict(trial_for(call), true);
    CHECK_EQUAL(os_attempt(call), getppid());
}

static void refuses_what_has_no_row(void)
{
    sandbox_suspect_filter();
    for (size_t i = 0; i < trial_count; i++)
        sandbox_set_verdict(&trials[i], true);
    CHECK_EQUAL(os_syscall(SYS_getsid), -EPERM);
    CHECK_EQUAL(os_syscall(SYS_madvise, 0, 0, MADV_RANDOM), -EPERM);
    CHECK_EQUAL(os_syscall(SYS_madvise, 0, 0, MADV_DONTNEED), 0);
}

static void no_row_hides_another(void)
{
    for (size_t i = 0; i < trial_count; i++)
        CHECK_EQUAL(trial_for(&trials[i].call) - trials, i);
}

static void ask_for_tid(void *answer)
{
    *(pid_t *)answer = os_tid();
}

static void task_knows_its_tid(void)
{
    static _Alignas(PAGE_BYTES) char memory[MIB];
    struct task task = {0};
    pid_t answer = 0;
    sandbox_suspect_filter();
    for (size_t i = 0; i < trial_count; i++)
        sandbox_set_verdict(&trials[i], trials[i].call.number != SYS_gettid);
    CHECK(task_start(&task, range_at((uintptr_t)memory, sizeof memory), ask_for_tid, &answer));
    task_wait(&task);
    CHECK_EQUAL(answer, task.tid);
}

enum { TRAP_FLAG = 0x100 };

static atomic_bool is_past_check;

static bool main_thread_sleeps(void)
{
    char status[512] = {0};
    const int file = open("/proc/self/stat", O_RDONLY);
    CHECK(read(file, status, sizeof status - 1) > 0 && close(file) == 0);
    return strstr(status, ") S ");
}

/* Steps the thread to just before the call, and holds it until the installer can go no further. */
static void step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_EFL] |= TRAP_FLAG;
    if (registers[REG_RIP] != (greg_t)os_perform)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    is_past_check = true;
    while (!sandbox_knows_filters() || !main_thread_sleeps())
        sched_yield();
}

static void *call_slowly(void *unused)
{
    __asm__ volatile("int3");
    CHECK(os_syscall(SYS_getppid) > 0);
    return unused;
}

static void filter_for_all_waits_for_a_call(void)
{
    static struct sock_filter kills_for_getppid[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const struct sock_fprog program = {COUNT_OF(kills_for_getppid), kills_for_getppid};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 || prctl(PR_GET_SECCOMP) != 0)
        skip("the kernel has no seccomp, or a filter is in force already");

    struct thread *self = library_enter();
    const struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
    pthread_t caller;
    CHECK(sigaction(SIGTRAP, &action, NULL) == 0);
    CHECK(pthread_create(&caller, NULL, call_slowly, NULL) == 0);
    while (!is_past_check)
        sched_yield();
    const struct system_call *install =
        SYSTEM_CALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program);
    CHECK_EQUAL(calls_make_raw(self, install, NULL, NULL), 0);
    CHECK(pthread_join(caller, NULL) == 0);
    CHECK_EQUAL(os_syscall(SYS_getppid), -EPERM);
}

int main(void)
{
    test(refuses_what_was_not_tried, "under an unread filter a call waits for its trial");
    test(refuses_what_has_no_row, "a call or an operation without a row is refused");
    test(no_row_hides_another, "each row is found by its own call");
    test(task_knows_its_tid, "a thread of ours knows its id where gettid is forbidden");
    test(filter_for_all_waits_for_a_call, "a filter for all threads waits for a call that passed");
    return tests_done();
}
