#include "runtime/confinement.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "cycle/collector.h"
#include "cycle/facilities.h"
#include "os/proc.h"
#include "os/sandbox.h"
#include "os/task.h"
#include "os/userfault.h"
#include "syscalls/look.h"
#include "world/world.h"

enum need {
    NEED_NOTHING = 0, /* the caller copes when it fails */
    NEED_BARRIER = FACILITY_MPROTECT,
    NEED_CYCLE = FACILITY_COLLECTION,
    NEED_SIGNALS = NEED_CYCLE | NEED_CYCLE << 1, /* to route the program's signals, too */
};

#define BAD ((uintptr_t)-1)

/* The calls of ours that the loader does not make as well. Each has the arguments that a filter
 * would look at, and others that make it do nothing. A plain call is one that libc makes for any
 * program with threads or signals, and is taken on trust until the probe. */
static const struct trial {
    struct system_call call;
    enum need need;
    bool plain;
} trials[] = {
    {{SYS_getpid, {0}}, NEED_SIGNALS, true},
    {{SYS_gettid, {0}}, NEED_SIGNALS, true},
    {{SYS_rt_sigprocmask, {SIG_SETMASK, 0, 0, sizeof(os_sigset)}}, NEED_SIGNALS, true},
    {{SYS_rt_sigaction, {SIGSEGV, 0, 0, sizeof(os_sigset)}}, NEED_SIGNALS, true},
    {{SYS_rt_tgsigqueueinfo, {0, 0, SIGNAL_HANDSHAKE}}, NEED_SIGNALS, true},
    {{SYS_sigaltstack, {0}}, NEED_CYCLE, true},
    {{SYS_tgkill, {0}}, NEED_CYCLE, true},
    {{SYS_futex, {BAD, FUTEX_WAIT_PRIVATE}}, NEED_CYCLE, true},
    {{SYS_futex, {BAD, FUTEX_WAKE_PRIVATE}}, NEED_CYCLE, true},
    {{SYS_clock_gettime, {CLOCK_MONOTONIC}}, NEED_CYCLE, true},
    {{SYS_msync, {0, 0, MS_ASYNC}}, NEED_CYCLE, true},
    {{SYS_brk, {0}}, NEED_CYCLE, true},
    {{SYS_mprotect, {0, 0, PROT_READ}}, NEED_BARRIER, true},
    {{SYS_mprotect, {0, 0, PROT_READ | PROT_WRITE}}, NEED_BARRIER, true},
    {{SYS_prctl, {PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, BAD}}, NEED_BARRIER, false},
    {{SYS_prctl, {PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF}}, NEED_BARRIER, false},
    {{SYS_clone, {TASK_FLAGS, 0, 0, 0, BAD}}, NEED_NOTHING, false},
    {{SYS_close_range, {UINT32_MAX, UINT32_MAX, CLOSE_RANGE_UNSHARE}}, NEED_NOTHING, false},
    {{SYS_userfaultfd, {O_CLOEXEC | UFFD_USER_MODE_ONLY}}, NEED_NOTHING, false},
    {{SYS_ioctl, {BAD, UFFDIO_API}}, NEED_NOTHING, false},
    {{SYS_ioctl, {BAD, UFFDIO_REGISTER}}, NEED_NOTHING, false},
    {{SYS_ioctl, {BAD, UFFDIO_WRITEPROTECT}}, NEED_NOTHING, false},
    {{SYS_ioctl, {BAD, SCAN_PAGEMAP}}, NEED_NOTHING, false},
    {{SYS_madvise, {0, 0, MADV_DONTNEED}}, NEED_NOTHING, true},
    {{SYS_madvise, {0, 0, MADV_WIPEONFORK}}, NEED_NOTHING, false},
    {{SYS_madvise, {0, 0, MADV_HUGEPAGE}}, NEED_NOTHING, false},
    {{SYS_madvise, {0, 0, MADV_NOHUGEPAGE}}, NEED_NOTHING, false},
    {{SYS_madvise, {0, 0, ADVICE_POPULATE_WRITE}}, NEED_NOTHING, false},
    {{SYS_mincore, {0}}, NEED_NOTHING, false},
    {{SYS_sysinfo, {0}}, NEED_NOTHING, false},
    {{SYS_getrandom, {0}}, NEED_NOTHING, false},
    {{SYS_get_robust_list, {0}}, NEED_NOTHING, false},
    {{SYS_getdents64, {BAD}}, NEED_NOTHING, false},
    {{SYS_readlinkat, {BAD}}, NEED_NOTHING, false},
    {{SYS_getsockopt, {BAD}}, NEED_NOTHING, false},
    {{SYS_faccessat, {BAD, BAD}}, NEED_NOTHING, false},
    {{SYS_fstat, {BAD}}, NEED_NOTHING, false},
    {{SYS_kill, {INT32_MAX}}, NEED_NOTHING, false},
    {{SYS_dup2, {BAD}}, NEED_NOTHING, false},
    {{SYS_rt_sigpending, {0}}, NEED_NOTHING, true},
};

static bool needs_probe;

static void forbid_all_but_plain_calls(bool forbidden)
{
    for (size_t i = 0; i < COUNT_OF(trials); i++)
        if (!trials[i].plain)
            sandbox_set_forbidden(&trials[i].call, forbidden);
}

void confinement_init(void)
{
    thread_filters = &no_filters;
    needs_probe = !proc_rules_out_seccomp();
    if (needs_probe)
        forbid_all_but_plain_calls(true);
}

static void step_down(void)
{
    unsigned unmet = sandbox_allows(SYSTEM_CALL(SYS_rt_sigreturn)) ? 0 : NEED_CYCLE;
    for (size_t i = 0; i < COUNT_OF(trials); i++)
        if (!sandbox_allows(&trials[i].call))
            unmet |= trials[i].need;
    facilities_lose(unmet & (FACILITY_MPROTECT | FACILITY_COLLECTION),
                    "a seccomp filter forbids a system call that it takes");
    if ((unmet & NEED_SIGNALS) == NEED_SIGNALS)
        world.cannot_defer = true;
}

/* Shared with the child. */
struct findings {
    size_t started; /* trials, the last of which may have been fatal */
    bool passed[COUNT_OF(trials)];
};

static _Noreturn void run_trials(volatile struct findings *findings)
{
    /* Unlike 0, this limit also keeps the kernel from piping a core to a crash reporter. */
    os_perform(SYSTEM_CALL(SYS_prlimit64, 0, RLIMIT_CORE, (&(struct rlimit){1, 1})));
    while (findings->started < COUNT_OF(trials)) {
        const size_t index = findings->started++;
        const long result = os_perform(&trials[index].call);
        findings->passed[index] =
            !trials[index].need || (result != -EPERM && result != -EACCES && result != -ENOSYS);
    }
    os_perform(SYSTEM_CALL(SYS_exit_group));
    __builtin_trap();
}

/* The children share no memory but the findings, since before Linux 5.16 a fatal signal ends all
 * who do. They send no SIGCHLD, and so the program's wait does not see them. */
static bool find_out(struct findings *findings)
{
    while (findings->started < COUNT_OF(trials)) {
        const size_t before = findings->started;
        const long child = os_perform(SYSTEM_CALL(SYS_clone));
        if (child == 0)
            run_trials(findings);
        if (child > 0)
            os_perform(SYSTEM_CALL(SYS_wait4, child, NULL, __WCLONE));
        if (findings->started == before)
            return false;
    }
    return true;
}

static void probe(void)
{
    const long page = os_syscall(SYS_mmap, NULL, PAGE_BYTES, PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1);
    if (os_failed(page))
        return;
    struct findings *findings = (struct findings *)page;
    const os_sigset mask = os_sigmask(SIG_SETMASK, ALL_SIGNALS);
    if (find_out(findings)) {
        forbid_all_but_plain_calls(false);
        for (size_t i = 0; i < COUNT_OF(trials); i++)
            if (!findings->passed[i])
                sandbox_set_forbidden(&trials[i].call, true);
    }
    os_sigmask(SIG_SETMASK, mask);
    os_syscall(SYS_munmap, page, PAGE_BYTES);
}

void confinement_probe(bool may_fork)
{
    if (!needs_probe)
        return;
    needs_probe = false;
    if (may_fork)
        probe();
    step_down();
}

#define ALLOW_CALL(number) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static const struct sock_filter strict_mode[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    ALLOW_CALL(SYS_read),
    ALLOW_CALL(SYS_write),
    ALLOW_CALL(SYS_exit),
    ALLOW_CALL(SYS_rt_sigreturn),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
};

/* Returns NULL if the kernel is going to refuse the call, or if it installs nothing. */
static struct filter *copy_filter(const struct system_call *call)
{
    static struct filter forbids_everything;
    const uintptr_t *arguments = call->arguments;
    const bool by_prctl = call->number == SYS_prctl;
    struct sock_fprog program = {COUNT_OF(strict_mode), (struct sock_filter *)strict_mode};
    if (by_prctl ? arguments[1] == SECCOMP_MODE_FILTER
                 : (unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER) {
        if (!arguments[2] || !look_copy_in(&program, arguments[2], sizeof program))
            return NULL;
    } else if (by_prctl ? arguments[1] != SECCOMP_MODE_STRICT
                        : (unsigned)arguments[0] != SECCOMP_SET_MODE_STRICT || arguments[1]) {
        return NULL;
    }

    const size_t bytes = program.len * sizeof *program.filter;
    const long memory = os_syscall(SYS_mmap, NULL, sizeof(struct filter) + bytes,
                                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (os_failed(memory))
        return &forbids_everything;
    struct filter *filter = (struct filter *)memory;
    filter->older = thread_filters;
    filter->length = program.len;
    return look_copy_in(filter->code, (uintptr_t)program.filter, bytes) ? filter : NULL;
}

/* It stays there even if the kernel refuses it, which errs on the side of fewer calls. */
static void add_to_all(struct filter *filter)
{
    const struct filter *latest = all_filters;
    do
        filter->earlier = filter->length ? latest : NULL;
    while (!atomic_compare_exchange_weak(&all_filters, &latest, filter));
}

/* The copy stands before the filter does, and there is no marker until we have stepped down. */
long confinement_install(const struct request *request)
{
    const struct system_call *call = &request->call;
    struct filter *filter = copy_filter(call);
    if (!filter)
        return request_run(request);
    const uintptr_t flags = call->number == SYS_seccomp ? call->arguments[1] : 0;
    const struct filter *own = thread_filters, *shared = process_filters;
    collector_hold(request->self);
    collector_prepare(request->self); /* the last chance to probe */

    add_to_all(filter);
    thread_filters = filter;
    if (flags & SECCOMP_FILTER_FLAG_TSYNC)
        process_filters = filter;
    const long result = request_run_unstopped(request);
    if ((int)result == 0 || ((int)result > 0 && (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER))) {
        step_down();
    } else {
        thread_filters = own;
        if (flags & SECCOMP_FILTER_FLAG_TSYNC)
            process_filters = shared;
    }
    collector_release();
    return result;
}
