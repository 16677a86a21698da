#include "syscalls/table.h"

#include <linux/futex.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "buffers/look.h"
#include "syscalls/controls.h"
#include "syscalls/handlers.h"
#include "syscalls/numbers.h"

#define WRITES(where) .shape.outputs = OUTPUTS_##where
#define CARRIES(how) .shape.layout = (how), .shape.data_argument = 1
#define WAITS .interruption = INTERRUPTION_RESTARTS
#define FILLS(how) WRITES(DATA), CARRIES(how)
#define RECEIVES(how) calls_receive, FILLS(how), WAITS, .is_for_sharers = true
#define SENDS(how) calls_send, WRITES(NONE), CARRIES(how), WAITS, .is_for_sharers = true
#define SIGNALS(argument) calls_send_signal, WRITES(NONE), .signal = ARGUMENT(argument)
#define PLAIN(number) [number] = {WRITES(FLAT)}

static const struct call_rule rules[] = {
    /* Calls that carry data, which may be the only copy of a pointer. */
    [SYS_read] = {RECEIVES(DATA_BUFFER), .wholeness = WHOLE_FROM_MEMORY_DEVICE},
    [SYS_readv] = {RECEIVES(DATA_VECTOR), .wholeness = WHOLE_FROM_MEMORY_DEVICE},
    [SYS_preadv2] = {RECEIVES(DATA_VECTOR), .wholeness = WHOLE_FROM_MEMORY_DEVICE},
    [SYS_recvfrom] = {RECEIVES(DATA_BUFFER), .wholeness = WHOLE_IF_ASKED,
                      .message_flags = ARGUMENT(3)},
    [SYS_recvmsg] = {RECEIVES(DATA_MESSAGE), .wholeness = WHOLE_IF_ASKED,
                     .message_flags = ARGUMENT(2)},
    [SYS_recvmmsg] = {RECEIVES(DATA_MESSAGES), .message_flags = ARGUMENT(3)},
    [SYS_mq_timedreceive] = {calls_receive, .is_for_sharers = true, WRITES(FLAT),
                             CARRIES(DATA_BUFFER), WAITS, .is_queue = true},
    [SYS_msgrcv] = {RECEIVES(DATA_TYPED_BUFFER), .is_queue = true},
    [SYS_write] = {SENDS(DATA_BUFFER), .wholeness = WHOLE_UNLESS_TO_FILE},
    [SYS_writev] = {SENDS(DATA_VECTOR), .wholeness = WHOLE_UNLESS_TO_FILE},
    [SYS_pwritev2] = {SENDS(DATA_VECTOR), .wholeness = WHOLE_UNLESS_TO_FILE},
    [SYS_sendto] = {SENDS(DATA_BUFFER), .wholeness = WHOLE_UNLESS_TO_FILE,
                    .message_flags = ARGUMENT(3)},
    [SYS_sendmsg] = {SENDS(DATA_MESSAGE), .wholeness = WHOLE_UNLESS_TO_FILE,
                     .message_flags = ARGUMENT(2)},
    [SYS_sendmmsg] = {calls_send, .is_for_sharers = true, WRITES(FLAT), CARRIES(DATA_MESSAGES),
                      WAITS, .message_flags = ARGUMENT(3)},
    [SYS_mq_timedsend] = {SENDS(DATA_BUFFER), .is_queue = true},
    [SYS_msgsnd] = {SENDS(DATA_TYPED_BUFFER), .is_queue = true},
    [SYS_vmsplice] = {calls_splice, .is_for_sharers = true, WRITES(DATA), CARRIES(DATA_VECTOR),
                      WAITS},

    /* Calls whose data come from storage, or go there. */
    [SYS_pread64] = {FILLS(DATA_BUFFER), .wholeness = WHOLE_FROM_MEMORY_DEVICE},
    [SYS_preadv] = {FILLS(DATA_VECTOR), .wholeness = WHOLE_FROM_MEMORY_DEVICE},
    [SYS_getdents64] = {FILLS(DATA_BUFFER)},
    [SYS_process_vm_readv] = {calls_make_among_peers, WRITES(DATA), CARRIES(DATA_VECTOR)},
    [SYS_getrandom] = {WRITES(DATA), .shape.layout = DATA_BUFFER, .wholeness = WHOLE_ALWAYS, WAITS},
    [SYS_pwrite64] = {WRITES(NONE)},
    [SYS_pwritev] = {WRITES(NONE), CARRIES(DATA_VECTOR)},

    /* Calls that leave a word with the kernel. */
    [SYS_epoll_ctl] = {calls_change_epoll, .is_for_sharers = true, WRITES(NONE)},
    [SYS_timer_create] = {calls_change_timer, WRITES(FLAT)},
    [SYS_timer_delete] = {calls_change_timer, WRITES(NONE)},
    [SYS_mq_notify] = {calls_ask_for_notice, WRITES(NONE)},
    [SYS_ioctl] = {calls_control, WRITES(ANYWHERE), WAITS},
    [SYS_set_tid_address] = {calls_register, WRITES(NONE)},
    [SYS_set_robust_list] = {calls_register, WRITES(NONE)},
    [SYS_rseq] = {calls_register, WRITES(FLAT)},
    [SYS_arch_prctl] = {calls_register, WRITES(FLAT)},
    [SYS_perf_event_open] = {calls_register, WRITES(FLAT)},
    [SYS_io_setup] = {calls_queue_requests, WRITES(FLAT)},
    [SYS_io_submit] = {calls_queue_requests, WRITES(ANYWHERE)},
    [SYS_io_uring_setup] = {calls_queue_requests, WRITES(FLAT)},
    [SYS_io_uring_enter] = {calls_queue_requests, WRITES(ANYWHERE), .wait_mask = ARGUMENT(4)},
    [SYS_io_uring_register] = {calls_queue_requests, WRITES(ANYWHERE)},

    /* Mappings. */
    [SYS_mmap] = {calls_change_memory, WRITES(FLAT)},
    [SYS_munmap] = {calls_change_memory, WRITES(FLAT)},
    [SYS_mremap] = {calls_change_memory, WRITES(FLAT)},
    [SYS_mprotect] = {calls_change_memory, WRITES(FLAT)},
    [SYS_pkey_mprotect] = {calls_change_memory, WRITES(FLAT)},
    [SYS_madvise] = {calls_change_memory, WRITES(FLAT)},
    [SYS_mlock] = {calls_lock_memory, WRITES(FLAT)},
    [SYS_mlock2] = {calls_lock_memory, WRITES(FLAT)},
    [SYS_mlockall] = {calls_lock_memory, WRITES(NONE)},
    [SYS_shmat] = {calls_leave_in_place, WRITES(FLAT)},
    [SYS_userfaultfd] = {calls_open_userfault, WRITES(NONE)},

    /* Signals. */
    [SYS_rt_sigaction] = {calls_change_action, WRITES(FLAT)},
    [SYS_rt_sigprocmask] = {calls_change_mask, WRITES(FLAT)},
    [SYS_rt_sigpending] = {calls_list_pending, WRITES(FLAT)},
    [SYS_sigaltstack] = {calls_change_alternate_stack, WRITES(FLAT)},
    [SYS_rt_sigreturn] = {calls_return_from_handler, WRITES(NONE)},
    [SYS_rt_sigtimedwait] = {calls_wait_for_signal, WRITES(FLAT)},
    [SYS_kill] = {SIGNALS(1)},
    [SYS_rt_sigqueueinfo] = {SIGNALS(1), .signal_info = ARGUMENT(2)},
    [SYS_rt_tgsigqueueinfo] = {SIGNALS(2), .signal_info = ARGUMENT(3)},
    [SYS_pidfd_send_signal] = {SIGNALS(1), .signal_info = ARGUMENT(2)},

    /* Calls that wait under a signal mask of their own. */
    [SYS_rt_sigsuspend] = {WRITES(FLAT), .wait_mask = ARGUMENT(0)},
    [SYS_ppoll] = {WRITES(FLAT), .wait_mask = ARGUMENT(3)},
    [SYS_epoll_pwait] = {WRITES(FLAT), .wait_mask = ARGUMENT(4)},
    [SYS_epoll_pwait2] = {WRITES(FLAT), .wait_mask = ARGUMENT(4)},
    [SYS_pselect6] = {WRITES(FLAT), .wait_mask = ARGUMENT(5), .wait_mask_is_boxed = true},
    [SYS_io_pgetevents] = {WRITES(FLAT), .wait_mask = ARGUMENT(5), .wait_mask_is_boxed = true},

    /* Other calls that may wait. */
    [SYS_futex] = {calls_make_futex, WRITES(FUTEX), WAITS},
    [NR_FUTEX_WAITV] = {WRITES(ANYWHERE), WAITS},
    [NR_FUTEX_WAIT] = {WRITES(FLAT), WAITS},
    [SYS_open] = {WRITES(NONE), WAITS},
    [SYS_openat] = {WRITES(NONE), WAITS},
    [SYS_openat2] = {WRITES(NONE), WAITS},
    [SYS_creat] = {WRITES(NONE), WAITS},
    [SYS_close] = {calls_close, WRITES(NONE), .interruption = INTERRUPTION_IS_FINAL},
    [SYS_accept] = {WRITES(FLAT), WAITS},
    [SYS_accept4] = {WRITES(FLAT), WAITS},
    [SYS_connect] = {WRITES(FLAT), WAITS},
    [SYS_sendfile] = {WRITES(FLAT), WAITS},
    [SYS_splice] = {WRITES(FLAT), WAITS},
    [SYS_tee] = {WRITES(FLAT), WAITS},
    [SYS_fcntl] = {WRITES(FLAT), WAITS},
    [SYS_flock] = {WRITES(FLAT), WAITS},
    [SYS_wait4] = {WRITES(FLAT), WAITS},
    [SYS_waitid] = {WRITES(FLAT), WAITS},

    /* Threads and processes. */
    [SYS_clone] = {calls_clone, WRITES(FLAT)},
    [SYS_clone3] = {calls_clone, WRITES(FLAT)},
    [SYS_fork] = {calls_clone, WRITES(NONE)},
    [SYS_vfork] = {calls_clone, WRITES(NONE)},
    [SYS_execve] = {calls_exec, WRITES(NONE)},
    [SYS_execveat] = {calls_exec, WRITES(NONE)},
    [SYS_exit] = {calls_end_thread, WRITES(NONE)},
    [SYS_exit_group] = {calls_end_process, WRITES(NONE)},
    [SYS_setrlimit] = {calls_change_limit, WRITES(NONE)},
    [SYS_prlimit64] = {calls_change_limit, WRITES(FLAT)},
    [SYS_prctl] = {calls_control_process, WRITES(FLAT)},
    [SYS_seccomp] = {calls_install_filter, WRITES(FLAT)},
    [SYS_pkey_alloc] = {calls_leave_in_place, WRITES(NONE)},
    [NR_URETPROBE] = {calls_leave_in_place, WRITES(NONE)},
    [NR_UPROBE] = {calls_leave_in_place, WRITES(NONE)},
    [SYS_setuid] = {calls_change_user, WRITES(FLAT)},
    [SYS_setgid] = {calls_make_alone, WRITES(FLAT)},
    [SYS_setreuid] = {calls_change_user, WRITES(FLAT)},
    [SYS_setregid] = {calls_make_alone, WRITES(FLAT)},
    [SYS_setresuid] = {calls_change_user, WRITES(FLAT)},
    [SYS_setresgid] = {calls_make_alone, WRITES(FLAT)},
    [SYS_setgroups] = {calls_make_alone, WRITES(FLAT)},
    [SYS_capset] = {calls_make_alone, WRITES(FLAT)},
    [SYS_unshare] = {calls_make_alone, WRITES(FLAT)},
    [SYS_setns] = {calls_change_root, WRITES(FLAT)},
    [SYS_chroot] = {calls_change_root, WRITES(FLAT)},
    [SYS_pivot_root] = {calls_change_root, WRITES(FLAT)},
    [SYS_close_range] = {calls_close_range, WRITES(FLAT)},
    [SYS_dup2] = {calls_let_go_of_file, WRITES(FLAT)},
    [SYS_dup3] = {calls_let_go_of_file, WRITES(FLAT)},

    /* Calls whose arguments may point on to outputs. */
    [SYS_getsockopt] = {WRITES(ANYWHERE)},
    [SYS_setsockopt] = {WRITES(ANYWHERE)},
    [SYS_process_vm_writev] = {calls_make_among_peers, WRITES(ANYWHERE)},
    [SYS_process_madvise] = {WRITES(ANYWHERE)},
    [SYS_ptrace] = {WRITES(ANYWHERE)},
    [SYS_bpf] = {WRITES(ANYWHERE)},
    [SYS_keyctl] = {WRITES(ANYWHERE)},
    [SYS_io_cancel] = {WRITES(ANYWHERE)},
    [NR_FUTEX_REQUEUE] = {WRITES(ANYWHERE)},
    [NR_GETXATTRAT] = {WRITES(ANYWHERE)},

    /* The rest write only where an argument points, and leave nothing with the kernel that leads
     * back to memory. */
    /* clang-format off */
    PLAIN(SYS_stat), PLAIN(SYS_fstat), PLAIN(SYS_lstat), PLAIN(SYS_poll), PLAIN(SYS_lseek),
    PLAIN(SYS_brk), PLAIN(SYS_access), PLAIN(SYS_pipe), PLAIN(SYS_select), PLAIN(SYS_sched_yield),
    PLAIN(SYS_msync), PLAIN(SYS_mincore), PLAIN(SYS_shmget), PLAIN(SYS_shmctl), PLAIN(SYS_dup),
    PLAIN(SYS_pause), PLAIN(SYS_nanosleep), PLAIN(SYS_getitimer), PLAIN(SYS_alarm),
    PLAIN(SYS_setitimer), PLAIN(SYS_getpid), PLAIN(SYS_socket), PLAIN(SYS_shutdown),
    PLAIN(SYS_bind), PLAIN(SYS_listen), PLAIN(SYS_getsockname), PLAIN(SYS_getpeername),
    PLAIN(SYS_socketpair), PLAIN(SYS_uname), PLAIN(SYS_semget), PLAIN(SYS_semop), PLAIN(SYS_semctl),
    PLAIN(SYS_shmdt), PLAIN(SYS_msgget), PLAIN(SYS_msgctl), PLAIN(SYS_fsync), PLAIN(SYS_fdatasync),
    PLAIN(SYS_truncate), PLAIN(SYS_ftruncate), PLAIN(SYS_getdents), PLAIN(SYS_getcwd),
    PLAIN(SYS_chdir), PLAIN(SYS_fchdir), PLAIN(SYS_rename), PLAIN(SYS_mkdir), PLAIN(SYS_rmdir),
    PLAIN(SYS_link), PLAIN(SYS_unlink), PLAIN(SYS_symlink), PLAIN(SYS_readlink), PLAIN(SYS_chmod),
    PLAIN(SYS_fchmod), PLAIN(SYS_chown), PLAIN(SYS_fchown), PLAIN(SYS_lchown), PLAIN(SYS_umask),
    PLAIN(SYS_gettimeofday), PLAIN(SYS_getrlimit), PLAIN(SYS_getrusage), PLAIN(SYS_sysinfo),
    PLAIN(SYS_times), PLAIN(SYS_getuid), PLAIN(SYS_syslog), PLAIN(SYS_getgid), PLAIN(SYS_geteuid),
    PLAIN(SYS_getegid), PLAIN(SYS_setpgid), PLAIN(SYS_getppid), PLAIN(SYS_getpgrp),
    PLAIN(SYS_setsid), PLAIN(SYS_getgroups), PLAIN(SYS_getresuid), PLAIN(SYS_getresgid),
    PLAIN(SYS_getpgid), PLAIN(SYS_setfsuid), PLAIN(SYS_setfsgid), PLAIN(SYS_getsid),
    PLAIN(SYS_capget), PLAIN(SYS_utime), PLAIN(SYS_mknod), PLAIN(SYS_uselib),
    PLAIN(SYS_personality), PLAIN(SYS_ustat), PLAIN(SYS_statfs), PLAIN(SYS_fstatfs),
    PLAIN(SYS_sysfs), PLAIN(SYS_getpriority), PLAIN(SYS_setpriority), PLAIN(SYS_sched_setparam),
    PLAIN(SYS_sched_getparam), PLAIN(SYS_sched_setscheduler), PLAIN(SYS_sched_getscheduler),
    PLAIN(SYS_sched_get_priority_max), PLAIN(SYS_sched_get_priority_min),
    PLAIN(SYS_sched_rr_get_interval), PLAIN(SYS_munlock),
    PLAIN(SYS_munlockall), PLAIN(SYS_vhangup), PLAIN(SYS_modify_ldt),
    PLAIN(SYS__sysctl), PLAIN(SYS_adjtimex), PLAIN(SYS_sync), PLAIN(SYS_acct),
    PLAIN(SYS_settimeofday), PLAIN(SYS_mount), PLAIN(SYS_umount2), PLAIN(SYS_swapon),
    PLAIN(SYS_swapoff), PLAIN(SYS_reboot), PLAIN(SYS_sethostname), PLAIN(SYS_setdomainname),
    PLAIN(SYS_iopl), PLAIN(SYS_ioperm), PLAIN(SYS_create_module), PLAIN(SYS_init_module),
    PLAIN(SYS_delete_module), PLAIN(SYS_get_kernel_syms), PLAIN(SYS_query_module),
    PLAIN(SYS_quotactl), PLAIN(SYS_nfsservctl), PLAIN(SYS_getpmsg), PLAIN(SYS_putpmsg),
    PLAIN(SYS_afs_syscall), PLAIN(SYS_tuxcall), PLAIN(SYS_security), PLAIN(SYS_gettid),
    PLAIN(SYS_readahead), PLAIN(SYS_setxattr), PLAIN(SYS_lsetxattr), PLAIN(SYS_fsetxattr),
    PLAIN(SYS_getxattr), PLAIN(SYS_lgetxattr), PLAIN(SYS_fgetxattr), PLAIN(SYS_listxattr),
    PLAIN(SYS_llistxattr), PLAIN(SYS_flistxattr), PLAIN(SYS_removexattr), PLAIN(SYS_lremovexattr),
    PLAIN(SYS_fremovexattr), PLAIN(SYS_tkill), PLAIN(SYS_time), PLAIN(SYS_sched_setaffinity),
    PLAIN(SYS_sched_getaffinity), PLAIN(SYS_set_thread_area), PLAIN(SYS_io_destroy),
    PLAIN(SYS_io_getevents), PLAIN(SYS_get_thread_area), PLAIN(SYS_lookup_dcookie),
    PLAIN(SYS_epoll_create), PLAIN(SYS_epoll_ctl_old), PLAIN(SYS_epoll_wait_old),
    PLAIN(SYS_remap_file_pages), PLAIN(SYS_restart_syscall), PLAIN(SYS_semtimedop),
    PLAIN(SYS_fadvise64), PLAIN(SYS_timer_settime), PLAIN(SYS_timer_gettime),
    PLAIN(SYS_timer_getoverrun), PLAIN(SYS_clock_settime), PLAIN(SYS_clock_gettime),
    PLAIN(SYS_clock_getres), PLAIN(SYS_clock_nanosleep), PLAIN(SYS_epoll_wait), PLAIN(SYS_tgkill),
    PLAIN(SYS_utimes), PLAIN(SYS_vserver), PLAIN(SYS_mbind), PLAIN(SYS_set_mempolicy),
    PLAIN(SYS_get_mempolicy), PLAIN(SYS_mq_open), PLAIN(SYS_mq_unlink), PLAIN(SYS_mq_getsetattr),
    PLAIN(SYS_kexec_load), PLAIN(SYS_add_key), PLAIN(SYS_request_key), PLAIN(SYS_ioprio_set),
    PLAIN(SYS_ioprio_get), PLAIN(SYS_inotify_init), PLAIN(SYS_inotify_add_watch),
    PLAIN(SYS_inotify_rm_watch), PLAIN(SYS_migrate_pages), PLAIN(SYS_mkdirat), PLAIN(SYS_mknodat),
    PLAIN(SYS_fchownat), PLAIN(SYS_futimesat), PLAIN(SYS_newfstatat), PLAIN(SYS_unlinkat),
    PLAIN(SYS_renameat), PLAIN(SYS_linkat), PLAIN(SYS_symlinkat), PLAIN(SYS_readlinkat),
    PLAIN(SYS_fchmodat), PLAIN(SYS_faccessat), PLAIN(SYS_get_robust_list),
    PLAIN(SYS_sync_file_range), PLAIN(SYS_move_pages), PLAIN(SYS_utimensat), PLAIN(SYS_signalfd),
    PLAIN(SYS_timerfd_create), PLAIN(SYS_eventfd), PLAIN(SYS_fallocate), PLAIN(SYS_timerfd_settime),
    PLAIN(SYS_timerfd_gettime), PLAIN(SYS_signalfd4), PLAIN(SYS_eventfd2), PLAIN(SYS_epoll_create1),
    PLAIN(SYS_pipe2), PLAIN(SYS_inotify_init1), PLAIN(SYS_fanotify_init),
    PLAIN(SYS_fanotify_mark), PLAIN(SYS_name_to_handle_at), PLAIN(SYS_open_by_handle_at),
    PLAIN(SYS_clock_adjtime), PLAIN(SYS_syncfs), PLAIN(SYS_getcpu), PLAIN(SYS_kcmp),
    PLAIN(SYS_finit_module), PLAIN(SYS_sched_setattr), PLAIN(SYS_sched_getattr),
    PLAIN(SYS_renameat2), PLAIN(SYS_memfd_create), PLAIN(SYS_kexec_file_load),
    PLAIN(SYS_membarrier), PLAIN(SYS_copy_file_range), PLAIN(SYS_pkey_free),
    PLAIN(SYS_statx), PLAIN(SYS_open_tree), PLAIN(SYS_move_mount), PLAIN(SYS_fsopen),
    PLAIN(SYS_fsconfig), PLAIN(SYS_fsmount), PLAIN(SYS_fspick), PLAIN(SYS_pidfd_open),
    PLAIN(SYS_pidfd_getfd), PLAIN(SYS_faccessat2), PLAIN(NR_MOUNT_SETATTR),
    PLAIN(NR_QUOTACTL_FD), PLAIN(NR_LANDLOCK_CREATE_RULESET), PLAIN(NR_LANDLOCK_ADD_RULE),
    PLAIN(NR_LANDLOCK_RESTRICT_SELF), PLAIN(NR_MEMFD_SECRET), PLAIN(NR_PROCESS_MRELEASE),
    PLAIN(NR_SET_MEMPOLICY_HOME_NODE), PLAIN(NR_CACHESTAT), PLAIN(NR_FCHMODAT2),
    PLAIN(NR_MAP_SHADOW_STACK), PLAIN(NR_FUTEX_WAKE), PLAIN(NR_STATMOUNT), PLAIN(NR_LISTMOUNT),
    PLAIN(NR_LSM_GET_SELF_ATTR), PLAIN(NR_LSM_SET_SELF_ATTR), PLAIN(NR_LSM_LIST_MODULES),
    PLAIN(NR_MSEAL), PLAIN(NR_SETXATTRAT), PLAIN(NR_LISTXATTRAT), PLAIN(NR_REMOVEXATTRAT),
    PLAIN(NR_OPEN_TREE_ATTR), PLAIN(NR_FILE_GETATTR), PLAIN(NR_FILE_SETATTR),
    /* clang-format on */
};

bool call_is_known(const struct system_call *call)
{
    return (unsigned long)call->number < COUNT_OF(rules) &&
           rules[call->number].shape.outputs != OUTPUTS_UNKNOWN;
}

const struct call_rule *rule_of(const struct system_call *call)
{
    static const struct call_rule unknown = {calls_make_unknown, WRITES(UNKNOWN)};
    return call_is_known(call) ? &rules[call->number] : &unknown;
}

/* Those of firewalls and of rarer protocols, and one of TCP's, may point on to an output. */
static bool option_is_flat(int level, int name)
{
    enum { FIRST_FIREWALL_OPTION = 64 };
    switch (level) {
    case SOL_SOCKET:
    case IPPROTO_UDP:
        return true;
    case IPPROTO_TCP:
        return name != TCP_ZEROCOPY_RECEIVE;
    case IPPROTO_IP:
    case IPPROTO_IPV6:
        return name < FIRST_FIREWALL_OPTION;
    default:
        return false;
    }
}

static enum call_outputs outputs_of(const struct system_call *call)
{
    const uintptr_t *arguments = call->arguments;
    switch (call->number) {
    case SYS_ioctl:
        return controls_outputs((unsigned)arguments[1]);
    case SYS_getsockopt:
    case SYS_setsockopt:
        return option_is_flat((int)arguments[1], (int)arguments[2]) ? OUTPUTS_FLAT
                                                                    : OUTPUTS_ANYWHERE;
    default:
        return rule_of(call)->shape.outputs;
    }
}

struct call_shape call_shape_of(const struct system_call *call)
{
    struct call_shape shape = rule_of(call)->shape;
    shape.outputs = outputs_of(call);
    return shape;
}

struct call_data data_of(const struct system_call *call)
{
    return data_in(call, rule_of(call)->shape);
}

/* The kernel restarts a futex's other operations whatever the flag says. */
bool call_obeys_restart_flag(const struct system_call *call)
{
    const int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    if (call->number == SYS_futex)
        return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    return rule_of(call)->interruption == INTERRUPTION_RESTARTS;
}

const os_sigset *call_wait_mask(const struct system_call *call)
{
    enum { ENTER_HAS_BOX = 1 << 3 }; /* IORING_ENTER_EXT_ARG */
    const struct call_rule *rule = rule_of(call);
    uintptr_t mask = optional_argument(call, rule->wait_mask);
    const bool is_boxed = rule->wait_mask_is_boxed || (call->number == SYS_io_uring_enter &&
                                                       (call->arguments[3] & ENTER_HAS_BOX));
    return !is_boxed || look_copy_in(&mask, mask, sizeof mask) ? (const os_sigset *)mask : NULL;
}
