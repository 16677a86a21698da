#include "os/trials.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <linux/userfaultfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "base/compiler.h"
#include "os/memory.h"
#include "os/signal.h"
#include "os/task.h"
#include "os/userfault.h"

/* Neither a descriptor nor an address. */
#define BAD ((uintptr_t)-1)
#define HERE ((uintptr_t)AT_FDCWD)

/* Each row has the arguments that a filter would look at, and others that make the call do nothing.
 * They are tried in this order, and a trial may rely on those before it. */
const struct trial trials[] = {
    {{SYS_openat, {HERE, BAD, O_RDONLY | O_CLOEXEC}}, NEED_NOTHING, TRUST_PROVEN},
    {{SYS_read, {BAD}}, NEED_NOTHING, TRUST_PROVEN},
    {{SYS_close, {BAD}}, NEED_NOTHING, TRUST_PROVEN},
    {{SYS_mmap, {0}}, NEED_NOTHING, TRUST_PROVEN},
    {{SYS_munmap, {0}}, NEED_NOTHING, TRUST_PROVEN},
    {{SYS_mprotect, {0, 0, PROT_READ}}, NEED_BARRIER, TRUST_PROVEN},
    {{SYS_prlimit64, {0, RLIMIT_DATA}}, NEED_NOTHING, TRUST_PROVEN},
    {{SYS_set_robust_list, {0}}, NEED_NOTHING, TRUST_PROVEN},
    {{SYS_exit_group, {0}}, NEED_NOTHING, TRUST_PROVEN},

    /* What the trials themselves take. */
    {{SYS_prlimit64, {0, RLIMIT_CORE, BAD}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_wait4, {INT32_MAX, 0, __WALL}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_waitid, {P_PID, INT32_MAX, 0, WEXITED | __WALL}}, NEED_NOTHING, TRUST_NONE},

    /* Signals */
    {{SYS_getpid, {0}}, NEED_SIGNALS, TRUST_UNTIL_TRIED},
    {{SYS_gettid, {0}}, NEED_SIGNALS, TRUST_UNTIL_TRIED},
    {{SYS_rt_sigprocmask, {SIG_SETMASK, 0, 0, sizeof(os_sigset)}}, NEED_SIGNALS, TRUST_UNTIL_TRIED},
    {{SYS_rt_sigaction, {SIGSEGV, 0, 0, sizeof(os_sigset)}}, NEED_SIGNALS, TRUST_UNTIL_TRIED},
    {{SYS_rt_tgsigqueueinfo, {0, 0, SIGNAL_SETXID}}, NEED_SIGNALS, TRUST_UNTIL_TRIED},
    {{SYS_rt_sigreturn, {0}}, NEED_CYCLES, TRUST_UNTIL_TRIED},
    {{SYS_sigaltstack, {0}}, NEED_CYCLES, TRUST_UNTIL_TRIED},
    {{SYS_tgkill, {0}}, NEED_CYCLES, TRUST_UNTIL_TRIED},
    {{SYS_rt_sigpending, {0}}, NEED_NOTHING, TRUST_UNTIL_TRIED},
    {{SYS_rt_sigtimedwait, {0}}, NEED_NOTHING, TRUST_UNTIL_TRIED},
    {{SYS_rt_sigqueueinfo, {INT32_MAX, 0, BAD}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_kill, {INT32_MAX}}, NEED_NOTHING, TRUST_NONE},

    /* Threads */
    {{SYS_futex, {BAD, FUTEX_WAIT_PRIVATE}}, NEED_CYCLES, TRUST_UNTIL_TRIED},
    {{SYS_futex, {BAD, FUTEX_WAKE_PRIVATE}}, NEED_CYCLES, TRUST_UNTIL_TRIED},
    {{SYS_futex, {BAD, FUTEX_WAIT}}, NEED_NOTHING, TRUST_UNTIL_TRIED},
    {{SYS_futex, {BAD, FUTEX_WAKE}}, NEED_NOTHING, TRUST_UNTIL_TRIED},
    {{SYS_clock_gettime, {CLOCK_MONOTONIC}}, NEED_CYCLES, TRUST_UNTIL_TRIED},
    {{SYS_clock_gettime, {CLOCK_REALTIME}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_clock_gettime, {CLOCK_PROCESS_CPUTIME_ID}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_clock_gettime, {CLOCK_THREAD_CPUTIME_ID}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_clone, {TASK_FLAGS, 0, 0, 0, BAD}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_exit, {0}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_close_range, {UINT32_MAX, UINT32_MAX, CLOSE_RANGE_UNSHARE}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_get_robust_list, {0}}, NEED_NOTHING, TRUST_NONE},

    /* Memory */
    {{SYS_brk, {0}}, NEED_CYCLES, TRUST_UNTIL_TRIED},
    {{SYS_msync, {0, 0, MS_ASYNC}}, NEED_CYCLES, TRUST_UNTIL_TRIED},
    {{SYS_mprotect, {0, 0, PROT_NONE}}, NEED_NOTHING, TRUST_UNTIL_TRIED},
    {{SYS_madvise, {0, 0, MADV_DONTNEED}}, NEED_NOTHING, TRUST_UNTIL_TRIED},
    {{SYS_madvise, {0, 0, MADV_WIPEONFORK}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_madvise, {0, 0, MADV_HUGEPAGE}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_madvise, {0, 0, MADV_NOHUGEPAGE}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_madvise, {0, 0, ADVICE_POPULATE_WRITE}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_mremap, {BAD, 0, 0, MOVE_FLAGS}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_mincore, {0}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_sysinfo, {0}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_getrandom, {0}}, NEED_NOTHING, TRUST_NONE},

    /* Barriers */
    {{SYS_mprotect, {0, 0, PROT_READ | PROT_WRITE}}, NEED_BARRIER, TRUST_UNTIL_TRIED},
    {{SYS_prctl, {PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, BAD}},
     NEED_BARRIER,
     TRUST_NONE},
    {{SYS_prctl, {PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF}}, NEED_BARRIER, TRUST_NONE},
    {{SYS_prctl, {PR_GET_SECCOMP}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_userfaultfd, {O_CLOEXEC | UFFD_USER_MODE_ONLY}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_ioctl, {BAD, UFFDIO_API}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_ioctl, {BAD, UFFDIO_REGISTER}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_ioctl, {BAD, UFFDIO_WRITEPROTECT}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_ioctl, {BAD, SCAN_PAGEMAP}}, NEED_NOTHING, TRUST_NONE},

    /* Files */
    {{SYS_openat, {HERE, BAD, O_WRONLY | O_CREAT}}, NEED_NOTHING, TRUST_UNTIL_TRIED},
    {{SYS_write, {BAD}}, NEED_NOTHING, TRUST_UNTIL_TRIED},
    {{SYS_getcwd, {0}}, NEED_NOTHING, TRUST_UNTIL_TRIED},
    {{SYS_newfstatat, {BAD, BAD}}, NEED_NOTHING, TRUST_UNTIL_TRIED},
    {{SYS_fstat, {BAD}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_fstatfs, {BAD}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_pread64, {BAD}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_getdents64, {BAD}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_readlinkat, {BAD}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_faccessat, {BAD, BAD}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_getsockopt, {BAD, SOL_SOCKET, SO_TYPE}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_dup2, {BAD}}, NEED_NOTHING, TRUST_NONE},

    /* Keeping an output open */
    {{SYS_geteuid, {0}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_fcntl, {BAD, F_DUPFD_CLOEXEC}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_fchown, {BAD}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_ftruncate, {BAD}}, NEED_REPORTS, TRUST_NONE},

    /* Completing a transfer that a handshake has cut short */
    {{SYS_getsockopt, {BAD, SOL_SOCKET, SO_SNDTIMEO}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_getsockopt, {BAD, SOL_SOCKET, SO_RCVTIMEO}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_fcntl, {BAD, F_GETFL}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_poll, {0}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_sendto, {BAD, 0, 0, MSG_NOSIGNAL}}, NEED_NOTHING, TRUST_NONE},
    {{SYS_recvfrom, {BAD}}, NEED_NOTHING, TRUST_NONE},

    /* Reports */
    {{SYS_socket, {AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_socket, {AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_socketpair, {AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_setsockopt, {BAD, SOL_SOCKET, SO_SNDTIMEO}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_setsockopt, {BAD, SOL_SOCKET, SO_RCVTIMEO}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_getsockopt, {BAD, SOL_SOCKET, SO_PEERCRED}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_connect, {BAD}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_bind, {BAD}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_listen, {BAD}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_accept4, {BAD, 0, 0, SOCK_CLOEXEC}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_shutdown, {BAD, SHUT_WR}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_getresuid, {BAD}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_capget, {BAD}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_getppid, {0}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_fcntl, {BAD, F_SETFD}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_clone, {0}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_clone, {SIGCHLD}}, NEED_REPORTS, TRUST_NONE},
    {{SYS_execve, {BAD}}, NEED_REPORTS, TRUST_NONE},
};

const size_t trial_count = COUNT_OF(trials);
_Static_assert(COUNT_OF(trials) <= MAX_TRIALS, "there is room for a verdict on each");

/* Some calls are many under one number, and filters tell those apart. */
static uint32_t operation_of(const struct system_call *call)
{
    const uintptr_t *arguments = call->arguments;
    switch (call->number) {
    case SYS_clock_gettime:
    case SYS_clone:
        return (uint32_t)arguments[0];
    case SYS_prctl:
        return (uint32_t)(arguments[0] << 1 | (arguments[0] == PR_SET_SYSCALL_USER_DISPATCH &&
                                               arguments[1] == PR_SYS_DISPATCH_OFF));
    case SYS_fcntl:
    case SYS_futex:
    case SYS_ioctl:
        return (uint32_t)arguments[1];
    case SYS_getsockopt:
    case SYS_madvise:
    case SYS_mprotect:
    case SYS_setsockopt:
        return (uint32_t)arguments[2];
    case SYS_socket:
        return (uint32_t)(arguments[0] << 24 | arguments[1]);
    case SYS_openat:
        return arguments[2] & O_ACCMODE;
    case SYS_prlimit64:
        return arguments[2] != 0;
    default:
        return 0;
    }
}

const struct trial *trial_for(const struct system_call *call)
{
    for (const struct trial *trial = trials; trial < trials + COUNT_OF(trials); trial++)
        if (trial->call.number == call->number && operation_of(&trial->call) == operation_of(call))
            return trial;
    return NULL;
}
