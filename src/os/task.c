#include "os/task.h"

#include <asm/hwcap2.h>
#include <cpuid.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/entry.h"
#include "os/lock.h"
#include "os/sandbox.h"

/* The ABI puts static TLS below the thread pointer, at the same distance in every thread. */
static THREAD_LOCAL char tls_landmark;
enum {
    LIBRARY_TLS_BYTES = 256 /* a test holds the library to this */,
    DESCRIPTOR_BYTES = 4096 /* a debugger reads as much of it as glibc's own has */,
    STACK_BYTES = 128 * 1024
};

pid_t os_pid(void)
{
    return (pid_t)os_syscall(SYS_getpid);
}

/* The kernel's name for a thread's clock has the tid in it. */
pid_t os_tid_of(pthread_t thread)
{
    clockid_t clock = 0;
    return pthread_getcpuclockid(thread, &clock) == 0 ? ~(clock >> 3) : 0;
}

pid_t os_tid(void)
{
    const long tid = os_syscall(SYS_gettid);
    return LIKELY(tid > 0) ? (pid_t)tid : os_tid_of(pthread_self());
}

uintptr_t os_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

static bool task_exists(pid_t tid)
{
    return os_syscall(SYS_tgkill, os_pid(), tid, 0) != -ESRCH;
}

/* An exited main thread lingers as a zombie, but the kernel has dropped the robust list that
 * glibc gives to each thread. */
bool os_task_is_alive(pid_t tid)
{
    if (tid != os_pid())
        return task_exists(tid);
    struct robust_list_head *head = NULL;
    size_t size = 0;
    return tid == os_tid() || os_syscall(SYS_get_robust_list, tid, &head, &size) != 0 || head;
}

void os_task_show_alive(void)
{
    static struct robust_list_head empty = {.list.next = &empty.list};
    struct robust_list_head *head = NULL;
    size_t size = 0;
    if (os_syscall(SYS_get_robust_list, 0, &head, &size) == 0 && !head)
        os_syscall(SYS_set_robust_list, &empty, sizeof empty);
}

bool os_task_holds_robust_mutex(void)
{
    struct robust_list_head *head = NULL;
    size_t size = 0;
    if (os_syscall(SYS_get_robust_list, 0, &head, &size) != 0)
        return true;
    return head && (head->list.next != &head->list || head->list_op_pending);
}

static size_t tls_size(void)
{
    /* Volatile, or gcc folds the subtraction into a relocation that no executable can link. */
    volatile uintptr_t landmark = (uintptr_t)&tls_landmark;
    return align_up(os_thread_pointer() - landmark + LIBRARY_TLS_BYTES, 64);
}

size_t task_memory_size(void)
{
    return align_up(STACK_BYTES + tls_size() + DESCRIPTOR_BYTES, PAGE_BYTES);
}

bool task_start(struct task *task, struct range memory, void (*body)(void))
{
    if (atomic_load(&task->running))
        return false;
    size_t tls_bytes = tls_size();
    uintptr_t *descriptor = (uintptr_t *)(memory.end - DESCRIPTOR_BYTES);
    uintptr_t stack = (uintptr_t)descriptor - tls_bytes;
    memset((void *)stack, 0, min_size(tls_bytes, 2 * LIBRARY_TLS_BYTES + 64));
    *descriptor = (uintptr_t)descriptor;

    const uintptr_t distance = (uintptr_t)descriptor - os_thread_pointer();
    const struct filter **volatile filters = &thread_filters; /* as in tls_size */
    *(const struct filter **)((uintptr_t)filters + distance) = thread_filters;

    if (!sandbox_allows(SYSTEM_CALL(SYS_clone, TASK_FLAGS, stack, &task->running, &task->running,
                                    descriptor)) ||
        !sandbox_allows(SYSTEM_CALL(SYS_exit)))
        return false;
    os_sigset mask = os_sigmask(SIG_SETMASK, ALL_SIGNALS);
    long tid = os_clone(TASK_FLAGS, stack, &task->running, (uintptr_t)descriptor, body);
    os_sigmask(SIG_SETMASK, mask);
    if (tid > 0)
        task->tid = (pid_t)tid;
    return tid > 0;
}

void task_wait(struct task *task)
{
    uint32_t tid = atomic_load(&task->running);
    if (!tid)
        return;
    /* The kernel wakes one waiter, and as on a shared futex. */
    while (atomic_load(&task->running) == tid)
        os_syscall(SYS_futex, &task->running, FUTEX_WAIT, tid);
    os_syscall(SYS_futex, &task->running, FUTEX_WAKE, INT32_MAX);
}

void task_wait_until_gone(struct task *task)
{
    task_wait(task);
    for (uint64_t end = os_now() + SECOND; task->tid && task_exists(task->tid) && os_now() < end;)
        os_wait(&task->running, 0, 20 * MICROSECOND);
    task->tid = 0;

    /* The tid goes first and the place in the thread list after it, under the lock this takes. */
    os_sigset pending;
    os_syscall(SYS_rt_sigpending, &pending, sizeof pending);
}

static bool has_protection_keys(void)
{
    static enum { UNKNOWN, ABSENT, PRESENT } keys; /* cpuid is slow in a virtual machine */
    if (keys == UNKNOWN) {
        unsigned a = 0, b = 0, c = 0, d = 0;
        keys = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (c & bit_OSPKE) ? PRESENT : ABSENT;
    }
    return keys == PRESENT;
}

void task_end_process(int status)
{
    if (WIFSIGNALED(status)) {
        os_sigaction(WTERMSIG(status), &(struct os_action){.disposition = SIG_DFL}, NULL);
        os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(WTERMSIG(status)));
        os_syscall(SYS_tgkill, os_pid(), os_tid(), WTERMSIG(status));
    }
    if (status)
        os_syscall(SYS_exit, WEXITSTATUS(status));
}

static THREAD_LOCAL bool has_own_descriptors, lacks_standard_error;

bool task_has_own_descriptors(void)
{
    return has_own_descriptors;
}

void task_borrow_standard_error(void)
{
    if (!lacks_standard_error)
        return;
    long descriptor = os_syscall(SYS_openat, AT_FDCWD, "/proc/self/fd/2", O_WRONLY | O_APPEND);
    os_syscall(SYS_dup2, descriptor, STDERR_FILENO);
}

void task_take_own_descriptors(int error_descriptor)
{
    if (os_syscall(SYS_close_range, error_descriptor + 1, UINT32_MAX, CLOSE_RANGE_UNSHARE) != 0)
        return;
    has_own_descriptors = true;
    lacks_standard_error = error_descriptor < 0;
    if (lacks_standard_error)
        return;
    os_syscall(SYS_dup2, error_descriptor, STDERR_FILENO);
    os_syscall(SYS_close_range, STDIN_FILENO, STDOUT_FILENO);
    os_syscall(SYS_close_range, STDERR_FILENO + 1, UINT32_MAX);
}

uint32_t task_exchange_protection_keys(uint32_t keys)
{
    uint32_t before = 0;
    if (!has_protection_keys())
        return before;
    __asm__ volatile("rdpkru" : "=a"(before) : "c"(0) : "rdx");
    if (keys != before)
        __asm__ volatile("wrpkru" : : "a"(keys), "c"(0), "d"(0) : "memory");
    return before;
}

void task_lift_protection_keys(void)
{
    task_exchange_protection_keys(0);
}

uintptr_t task_segment_base(void)
{
    uintptr_t base = 0;
    if (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE)
        __asm__ volatile("rdgsbase %0" : "=r"(base));
    return base;
}
