#include "os/task.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/cpu.h"
#include "arch/entry.h"
#include "os/assert.h"
#include "os/clock.h"
#include "os/sandbox.h"
#include "os/signal.h"
#include "os/syscall.h"

#define STACK_BYTES (128 * KIB)

static THREAD_LOCAL pid_t own_tid; /* of a thread of ours, which libc does not know */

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
    if (LIKELY(tid > 0))
        return (pid_t)tid;
    return own_tid ? own_tid : os_tid_of(pthread_self());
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

size_t task_memory_size(void)
{
    return align_up(STACK_BYTES + cpu_thread_area_size(), PAGE_BYTES);
}

/* What a new thread finds at the top of its stack. */
struct start {
    _Alignas(16) void (*body)(void *data);
    void *data;
    const struct filter *filters;
    const struct task *task;
};

static void arrive(void *top_of_stack)
{
    const struct start *start = top_of_stack;
    own_tid = (pid_t)start->task->running;
    sandbox_inherit(start->filters);
    start->body(start->data);
}

bool task_start(struct task *task, struct range memory, void (*body)(void *data), void *data)
{
    ASSERT(range_size(memory) >= task_memory_size());
    if (atomic_load(&task->running))
        return false;
    const struct thread_layout layout = cpu_lay_out_thread(memory);
    struct start *start = (struct start *)layout.top_of_stack - 1;
    *start = (struct start){body, data, sandbox_thread_filters(), task};
    if (!sandbox_allows(SYSTEM_CALL(SYS_clone, TASK_FLAGS, start, &task->running, &task->running,
                                    layout.thread_pointer)) ||
        !sandbox_allows(SYSTEM_CALL(SYS_exit)))
        return false;

    os_sigset mask = os_sigmask(SIG_SETMASK, ALL_SIGNALS);
    long tid =
        os_clone(TASK_FLAGS, (uintptr_t)start, &task->running, layout.thread_pointer, arrive);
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
