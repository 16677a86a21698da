/* The libc functions that are one system call, and that the collector must know of even while its
 * trap is off. Each line gives the function, the call whose rules apply, and its argument count. */
#include "interpose.h"

/* A signal would cut these short, SA_RESTART or not. */
FORWARD(read, read, 3);
FORWARD(readv, readv, 3);
FORWARD(pread, pread64, 4);
FORWARD(preadv, preadv, 4);
FORWARD(preadv2, preadv2, 5);
FORWARD(write, write, 3);
FORWARD(writev, writev, 3);
FORWARD(pwritev2, pwritev2, 5);
FORWARD(getrandom, getrandom, 3);
FORWARD(sendfile, sendfile, 4);
FORWARD(splice, splice, 6);
FORWARD(vmsplice, vmsplice, 4);
FORWARD(tee, tee, 4);
FORWARD(copy_file_range, copy_file_range, 6);
FORWARD(pread64, pread64, 4);
FORWARD(preadv64, preadv, 4);
FORWARD(preadv64v2, preadv2, 5);
FORWARD(pwritev64v2, pwritev2, 5);
FORWARD(sendfile64, sendfile, 4);

FORWARD(accept, accept, 3);
FORWARD(accept4, accept4, 4);
FORWARD(connect, connect, 3);
FORWARD(recv, recvfrom, 4);
FORWARD(recvfrom, recvfrom, 6);
FORWARD(recvmsg, recvmsg, 3);
FORWARD(recvmmsg, recvmmsg, 5);
FORWARD(send, sendto, 4);
FORWARD(sendto, sendto, 6);
FORWARD(sendmsg, sendmsg, 3);
FORWARD(sendmmsg, sendmmsg, 4);

FORWARD(poll, poll, 3);
FORWARD(select, select, 5);
FORWARD(epoll_wait, epoll_wait, 4);
FORWARD_MASKED(ppoll, ppoll, 4, d);
FORWARD_MASKED(pselect, pselect6, 6, f);
FORWARD_MASKED(epoll_pwait, epoll_pwait, 5, e);
FORWARD_MASKED(epoll_pwait2, epoll_pwait2, 5, e);

FORWARD(sleep, nanosleep, 1);
FORWARD(usleep, nanosleep, 1);
FORWARD(nanosleep, nanosleep, 2);
FORWARD(thrd_sleep, nanosleep, 2);
FORWARD(clock_nanosleep, clock_nanosleep, 4);
FORWARD(pause, pause, 0);
FORWARD(tcdrain, fsync, 1);
FORWARD(sigwaitinfo, rt_sigtimedwait, 2);
FORWARD(sigtimedwait, rt_sigtimedwait, 3);
FORWARD_MASKED(sigsuspend, rt_sigsuspend, 1, a);

FORWARD(sem_timedwait, futex, 2);
FORWARD(sem_clockwait, futex, 3);
FORWARD(semop, semop, 3);
FORWARD(semtimedop, semtimedop, 4);
FORWARD(msgsnd, msgsnd, 4);
FORWARD(msgrcv, msgrcv, 5);

/* These hand pointers to the kernel, or get them back. */
FORWARD(epoll_ctl, epoll_ctl, 4);
FORWARD(ioctl, ioctl, 3);
FORWARD(kill, kill, 2);
FORWARD(arch_prctl, arch_prctl, 2);
FORWARD(mq_notify, mq_notify, 2);
FORWARD(mq_send, mq_timedsend, 4);
FORWARD(mq_timedsend, mq_timedsend, 5);
FORWARD(mq_receive, mq_timedreceive, 4);
FORWARD(mq_timedreceive, mq_timedreceive, 5);

/* The marker steps aside for these. */
FORWARD(setuid, setuid, 1);
FORWARD(setgid, setgid, 1);
FORWARD(seteuid, setresuid, 1);
FORWARD(setegid, setresgid, 1);
FORWARD(setreuid, setreuid, 2);
FORWARD(setregid, setregid, 2);
FORWARD(setresuid, setresuid, 3);
FORWARD(setresgid, setresgid, 3);
FORWARD(setgroups, setgroups, 2);
FORWARD(capset, capset, 2);
FORWARD(unshare, unshare, 1);
FORWARD(setns, setns, 2);
FORWARD(chroot, chroot, 1);
FORWARD(pivot_root, pivot_root, 2);
FORWARD(prctl, prctl, 5);
FORWARD(process_vm_readv, process_vm_readv, 6);
FORWARD(process_vm_writev, process_vm_writev, 6);
FORWARD(setrlimit, setrlimit, 2);
FORWARD(prlimit, prlimit64, 4);
FORWARD(setrlimit64, setrlimit, 2);
FORWARD(prlimit64, prlimit64, 4);

EXPORT long raw_call(long number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                     uintptr_t f) __asm__("syscall");

long raw_call(long number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
              uintptr_t f)
{
    return forward_numbered(SYSTEM_CALL(number, a, b, c, d, e, f));
}
