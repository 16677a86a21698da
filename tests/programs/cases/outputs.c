/* Calls that make the kernel write to the heap, by every route that a pointer can take to it. */
#include <linux/futex.h>
#include <linux/tcp.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/times.h>
#include <sys/uio.h>
#include <sys/utsname.h>

#include "../support/leak.h"
#include "../support/system.h"

static int open_zero(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    CHECK(zero >= 0);
    return zero;
}

CASE(facts_about_the_process)
{
    WHILE_LEAKING {
        CHECK(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, cold_buffer()) == 0);
        CHECK(sched_getaffinity(0, KIB, cold_buffer()) == 0);
        CHECK(getresuid(cold_buffer(), cold_buffer(), cold_buffer()) == 0);
        CHECK(getrlimit(RLIMIT_NOFILE, cold_buffer()) == 0);
        CHECK(prctl(PR_GET_NAME, cold_buffer()) == 0);
        CHECK(times(cold_buffer()) != -1 && sysinfo(cold_buffer()) == 0);
        CHECK(uname(cold_buffer()) == 0 && getrandom(cold_buffer(), 64, 0) == 64);
    }
}

CASE(signal_state)
{
    WHILE_LEAKING {
        CHECK(sigprocmask(SIG_BLOCK, NULL, cold_buffer()) == 0 && sigpending(cold_buffer()) == 0);
        CHECK(sigaction(SIGUSR1, NULL, cold_buffer()) == 0 &&
              sigaltstack(NULL, cold_buffer()) == 0);
        CHECK(raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)cold_buffer(), 8) == 0);
        CHECK(raw_syscall(SYS_rt_sigaction, SIGUSR1, 0, (long)cold_buffer(), 8) == 0);
        CHECK(raw_syscall(SYS_sigaltstack, 0, (long)cold_buffer(), 0, 0) == 0);
    }
}

CASE(facts_about_files)
{
    int zero = open_zero();
    WHILE_LEAKING {
        CHECK(statx(AT_FDCWD, "/", 0, STATX_BASIC_STATS, cold_buffer()) == 0);
        CHECK(statfs("/", cold_buffer()) == 0 && fstat64(zero, cold_buffer()) == 0);
        CHECK(readlink("/proc/self/exe", cold_buffer(), COLD_BYTES) > 0);
        CHECK(pread64(zero, cold_buffer(), COLD_BYTES, 0) == COLD_BYTES);
        CHECK(mincore((void *)((uintptr_t)&zero & -PAGE), PAGE, cold_buffer()) == 0);
        int *ends = cold_buffer();
        CHECK(pipe(ends) == 0 && ioctl(ends[0], FIONREAD, cold_buffer()) == 0);
        CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
    }
}

/* Arguments that the program wrote long ago, and that the kernel both reads and updates. */
struct updated {
    struct pollfd poll;
    fd_set writable;
    struct timeval timeout;
    struct flock lock;
    socklen_t option_length, name_length;
    off_t offset;
    uint32_t futex;
    struct iovec parts[2];
    struct mmsghdr message;
    struct ifconf interfaces;
};

enum { UPDATED = 512 };

static struct updated *next_updated(int descriptor)
{
    static struct updated *all[UPDATED];
    static size_t next;
    for (size_t i = 0; !all[UPDATED - 1]; i++) {
        struct updated *fresh = all[i] = calloc(1, 2 * PAGE);
        CHECK(fresh);
        *fresh = (struct updated){
            .poll = {.fd = descriptor, .events = POLLOUT},
            .timeout = {.tv_sec = 1000},
            .option_length = sizeof(int),
            .name_length = 64,
            .parts = {{cold_buffer(), COLD_BYTES}, {cold_buffer(), COLD_BYTES}},
            .message.msg_hdr = {.msg_iov = fresh->parts, .msg_iovlen = 2},
            .interfaces = {.ifc_len = COLD_BYTES, .ifc_buf = cold_buffer()},
        };
        FD_SET(descriptor, &fresh->writable);
    }
    return all[next++ % UPDATED];
}

CASE(arguments_that_are_updated)
{
    int ends[2], file = memfd_create("empty", 0), sink = open("/dev/null", O_WRONLY);
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    const int socket = ends[0];
    WHILE_LEAKING {
        CHECK(poll(&next_updated(socket)->poll, 1, 0) == 1);
        CHECK(select(socket + 1, NULL, &next_updated(socket)->writable, NULL,
                     &next_updated(socket)->timeout) == 1);
        CHECK(getsockopt(socket, SOL_SOCKET, SO_TYPE, cold_buffer(),
                         &next_updated(socket)->option_length) == 0);
        CHECK(getsockname(socket, cold_buffer(), &next_updated(socket)->name_length) == 0);
        CHECK(sendfile(sink, file, &next_updated(socket)->offset, 1) == 0);
        CHECK(syscall(SYS_futex, &file, FUTEX_WAKE_OP_PRIVATE, 0, 0, &next_updated(socket)->futex,
                      FUTEX_OP(FUTEX_OP_ADD, 1, FUTEX_OP_CMP_EQ, 0)) == 0);
        struct flock *lock = &next_updated(socket)->lock;
        CHECK(fcntl(file, F_GETLK, lock) == 0 && lock->l_type == F_UNLCK);
        lock->l_type = F_RDLCK;
    }
}

CASE(buffers_behind_pointers)
{
    static char payload[2 * COLD_BYTES];
    int ends[2], zero = open_zero();
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    WHILE_LEAKING {
        CHECK(preadv(zero, next_updated(zero)->parts, 2, 0) == sizeof payload);
        CHECK(raw_syscall(SYS_readv, zero, (long)next_updated(zero)->parts, 2, 0) ==
              sizeof payload);
        struct mmsghdr *message = &next_updated(zero)->message;
        CHECK(send(ends[0], payload, sizeof payload, 0) == sizeof payload);
        CHECK(recvmmsg(ends[1], message, 1, MSG_DONTWAIT, NULL) == 1);
        CHECK(message->msg_len == sizeof payload);
        CHECK(sendmmsg(ends[0], &next_updated(zero)->message, 1, 0) == 1);
        CHECK(raw_syscall(SYS_recvmsg, ends[1], (long)&next_updated(zero)->message.msg_hdr,
                          MSG_DONTWAIT, 0) == sizeof payload);
    }
}

/* The request's number does not tell that its argument points on to a buffer. */
CASE(ioctl_with_a_buffer_behind_it)
{
    int local = socket(AF_UNIX, SOCK_DGRAM, 0);
    WHILE_LEAKING
        CHECK(ioctl(local, SIOCGIFCONF, &next_updated(local)->interfaces) == 0);
}

CASE(socket_option_with_a_buffer_behind_it)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0), sender = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, sizeof address) != 0 || listen(listener, 1) != 0 ||
        getsockname(listener, (void *)&address, &(socklen_t){sizeof address}) != 0 ||
        connect(sender, (void *)&address, sizeof address) != 0)
        skip("there is no loopback");
    int receiver = accept(listener, NULL, NULL);
    WHILE_LEAKING {
        struct tcp_zerocopy_receive request = {.copybuf_address = (uintptr_t)cold_buffer(),
                                               .copybuf_len = 1};
        CHECK(send(sender, "x", 1, 0) == 1 && recv(receiver, &(char){0}, 1, MSG_PEEK) == 1);
        CHECK(getsockopt(receiver, IPPROTO_TCP, TCP_ZEROCOPY_RECEIVE, &request,
                         &(socklen_t){sizeof request}) == 0);
        CHECK(request.copybuf_len == 1);
    }
}

CASE(copies_within_the_process)
{
    static char source[2 * COLD_BYTES];
    const struct iovec whole = {source, sizeof source};
    if (process_vm_readv(getpid(), &whole, 1, &whole, 1, 0) < 0)
        skip("process_vm_readv is not available");
    WHILE_LEAKING {
        CHECK(process_vm_readv(getpid(), next_updated(0)->parts, 2, &whole, 1, 0) == sizeof source);
        CHECK(process_vm_writev(getpid(), &whole, 1, next_updated(0)->parts, 2, 0) ==
              sizeof source);
    }
}

CASE(control_messages)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    CHECK(setsockopt(ends[1], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0);
    WHILE_LEAKING {
        struct msghdr message = {.msg_name = cold_buffer(),
                                 .msg_namelen = 128,
                                 .msg_control = cold_buffer(),
                                 .msg_controllen = 128};
        CHECK(send(ends[0], "", 0, 0) == 0 && recvmsg(ends[1], &message, MSG_DONTWAIT) == 0);
        const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        CHECK(header && header->cmsg_type == SCM_CREDENTIALS);
    }
}

CASE(status_of_children)
{
    WHILE_LEAKING {
        int *status = cold_buffer();
        pid_t child = fork_checked();
        if (child == 0) {
            usleep(5000);
            _exit(9);
        }
        CHECK(wait4(child, status, 0, cold_buffer()) == child && WEXITSTATUS(*status) == 9);
    }
}

CASE(one_huge_read)
{
    const long bytes = 24 * MIB;
    int zero = open_zero(), file = memfd_create("zeros", 0);
    char *buffer = malloc((size_t)bytes);
    CHECK(buffer && ftruncate(file, bytes) == 0);
    WHILE_LEAKING {
        CHECK(read(zero, buffer, (size_t)bytes) == bytes);
        CHECK(raw_syscall(SYS_pread64, file, (long)buffer, bytes, 0) == bytes);
    }
}

static int shared_zero;
static char *shared_page;

static void read_into_first_half(void)
{
    CHECK(read(shared_zero, shared_page, PAGE / 2) == PAGE / 2);
}

static void read_inline_into_second_half(void)
{
    CHECK(raw_syscall(SYS_read, shared_zero, (long)(shared_page + PAGE / 2), 64, 0) == 64);
}

/* One call's end must not release the page while the other still needs it. */
CASE(two_calls_share_a_page)
{
    shared_zero = open_zero();
    shared_page = aligned_alloc(PAGE, PAGE);
    REPEAT_WHILE_LEAKING(read_into_first_half, read_inline_into_second_half);
}

CASE(bad_addresses_are_still_refused)
{
    int zero = open_zero();
    char *guarded = aligned_alloc(PAGE, PAGE);
    void *volatile nowhere = (void *)8;
    CHECK(guarded && mprotect(guarded, PAGE, PROT_READ) == 0);
    WHILE_LEAKING {
        CHECK(read(zero, guarded, 8) == -1 && errno == EFAULT);
        CHECK(raw_syscall(SYS_read, zero, (long)guarded, 8, 0) == -EFAULT);
        CHECK(readv(zero, nowhere, 1) == -1 && errno == EFAULT);
        CHECK(raw_syscall(SYS_readv, zero, (long)nowhere, 1, 0) == -EFAULT);
        CHECK(raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)nowhere, 0, 8) == -EFAULT);
        CHECK(ppoll(nowhere, 1, &nap, NULL) == -1 && errno == EFAULT);
        CHECK(raw_syscall(4000, 0, 0, 0, 0) == -ENOSYS);
    }
}

CASE(errno_is_left_alone)
{
    int zero = open_zero();
    WHILE_LEAKING {
        void *buffer = cold_buffer();
        *(volatile int *)&errno = EDOM;
        write_to_ballast();
        CHECK(read(zero, buffer, 8) == 8 && getppid() >= 0 && poll(NULL, 0, 0) == 0);
        CHECK(*(volatile int *)&errno == EDOM);
    }
}
