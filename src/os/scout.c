#include "os/scout.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>

#include "arch/cpu.h"
#include "base/text.h"
#include "os/sandbox.h"
#include "os/signal.h"
#include "os/syscall.h"

/* Shared with the children. */
struct findings {
    size_t started; /* trials, the last of which may have been fatal */
    bool passed[MAX_TRIALS];
    pid_t children[MAX_TRIALS]; /* by the first trial of each */
};

static _Noreturn void end_child(int status)
{
    os_perform(SYSTEM_CALL(SYS_exit_group, status));
    __builtin_trap();
}

/* Returns whether the child is known to have exited with status 0. Where neither call is allowed
 * it stays a zombie, which the program has no way to meet. */
static bool reap(long child)
{
    int status = 0;
    siginfo_t info = {0};
    if (os_syscall(SYS_wait4, child, &status, __WALL) == child)
        return status == 0;
    return os_syscall(SYS_waitid, P_PID, child, &info, WEXITED | __WALL) == 0 &&
           info.si_code == CLD_EXITED && info.si_status == 0;
}

static void return_at_once(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
}

/* rt_sigreturn needs a real frame. A fault makes one, whichever calls that send signals are denied.
 */
static bool try_returning_from_handler(void)
{
    const struct os_action action = os_action_for(return_at_once, 0, ALL_SIGNALS);
    if (os_sigaction(SIGTRAP, &action, NULL) != 0)
        return false;
    os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGTRAP));
    cpu_breakpoint();
    os_sigmask(SIG_BLOCK, SIGNAL_BIT(SIGTRAP));
    return true;
}

/* No argument makes a fork fail. Its child must not be left as an orphan for the program to adopt.
 */
static bool try_forking(const struct system_call *call)
{
    if (os_syscall(SYS_wait4, -1, NULL, __WALL) != -ECHILD)
        return false;
    const long child = os_perform(call);
    if (child == 0)
        end_child(0);
    if (child > 0)
        reap(child);
    return true;
}

static bool try_call(const struct trial *trial)
{
    const struct system_call *call = &trial->call;
    if (call->number == SYS_rt_sigreturn)
        return try_returning_from_handler();
    if (call->number == SYS_clone && !(call->arguments[0] & CLONE_THREAD))
        return try_forking(call);
    const long result = os_perform(call);
    if (trial->need == NEED_NOTHING || trial->need == NEED_REPORTS)
        return call->number != SYS_exit; /* an error does no harm, unless it keeps a thread alive */
    return result != -EPERM && result != -EACCES && result != -ENOSYS;
}

/* Unlike 0, this limit also keeps the kernel from piping a core to a crash reporter. */
static bool forbid_cores(void)
{
    return os_syscall(SYS_prlimit64, 0, RLIMIT_CORE, (&(struct rlimit){1, 1})) != -EPERM;
}

static bool is_wanted(const struct trial *trial, bool with_reports)
{
    return trial->trust != TRUST_PROVEN && (with_reports || trial->need != NEED_REPORTS);
}

/* The child takes each verdict for itself too, so its own calls are as safe as its parent's. */
static _Noreturn void run_trials(volatile struct findings *findings, bool with_reports)
{
    for (bool leaves_no_core = false; findings->started < trial_count;) {
        leaves_no_core = leaves_no_core || forbid_cores();
        const size_t index = findings->started++;
        if (is_wanted(&trials[index], with_reports)) {
            findings->passed[index] = try_call(&trials[index]);
            sandbox_set_verdict(&trials[index], findings->passed[index]);
        }
    }
    end_child(1);
}

/* Runs trials until one ends the child. Returns false if none was started.
 *
 * The child shares no memory but the findings, since before Linux 5.16 a fatal signal ends all who
 * do. It sends no SIGCHLD, and so the program's wait does not see it. With CLONE_VFORK we wait for
 * its end by no further call, which would be one that nobody has tried. */
static bool send_child(struct findings *findings, bool with_reports)
{
    const size_t first = findings->started;
    const long child = os_perform(SYSTEM_CALL(SYS_clone, CLONE_VFORK));
    if (child == 0)
        run_trials(findings, with_reports);
    if (child < 0)
        return false;
    findings->children[first] = (pid_t)child;
    for (size_t i = first; i < findings->started; i++)
        if (is_wanted(&trials[i], with_reports))
            sandbox_set_verdict(&trials[i], findings->passed[i]);
    return findings->started > first;
}

/* This comes last, when it is known how we may wait. Only the trial of exit gives status 0. */
static void reap_children(const struct findings *findings)
{
    for (size_t i = 0; i < trial_count; i++)
        if (findings->children[i] && reap(findings->children[i]))
            sandbox_set_verdict(trial_for(SYSTEM_CALL(SYS_exit)), true);
}

/* Gives the kernel's description of a file, which has its inode in it; or "". Only the loader's
 * calls will do here, and that rules out stat, which glibc makes under two numbers. */
static void describe_file(const char *path, struct text *description)
{
    const long file = os_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    struct text name = TEXT(64);
    text_add(&name, "/proc/thread-self/fdinfo/");
    text_add_decimal(&name, (uint64_t)file);
    const long info = os_syscall(SYS_openat, AT_FDCWD, name.bytes, O_RDONLY | O_CLOEXEC);
    os_syscall(SYS_read, info, description->bytes, description->capacity - 1);
    os_syscall(SYS_close, info);
    os_syscall(SYS_close, file);
}

/* Our child might be the first process there, and once that has ended no other can be made. A
 * program that began so can start no thread, and so none is there to notice our descriptors. */
static bool children_have_own_namespace(void)
{
    if (!__libc_single_threaded)
        return false;
    struct text own = TEXT(128), childrens = TEXT(128);
    describe_file("/proc/thread-self/ns/pid", &own);
    describe_file("/proc/thread-self/ns/pid_for_children", &childrens);
    return strcmp(own.bytes, childrens.bytes) != 0;
}

void scout_try_calls(bool with_reports)
{
    if (children_have_own_namespace())
        return;
    const long page = os_syscall(SYS_mmap, NULL, PAGE_BYTES, PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1);
    if (os_failed(page))
        return;
    struct findings *findings = (struct findings *)page;
    const os_sigset mask = os_sigmask(SIG_SETMASK, ALL_SIGNALS);
    while (findings->started < trial_count && send_child(findings, with_reports))
        continue;
    reap_children(findings);
    os_sigmask(SIG_SETMASK, mask);
    os_syscall(SYS_munmap, page, PAGE_BYTES);
}
