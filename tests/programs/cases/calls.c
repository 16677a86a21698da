/* System calls behave as they do without a collector: no EFAULT, EINTR, short count or early
 * return. */
#include <dirent.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "../support/leak.h"
#include "../support/system.h"

CASE(read_into_heap)
{
    int zero = open("/dev/zero", O_RDONLY);
    WHILE_LEAKING
        CHECK(read(zero, cold_buffer(), COLD_BYTES) == COLD_BYTES);
}

/* libc makes these calls internally, where no interposed symbol sees them. */
CASE(stdio_and_readdir)
{
    FILE *zero = fopen("/dev/zero", "r");
    CHECK(zero);
    WHILE_LEAKING {
        CHECK(fread(cold_buffer(), 1, COLD_BYTES, zero) == COLD_BYTES);
        DIR *root = opendir("/");
        CHECK(root && readdir(root));
        closedir(root);
    }
}

CASE(struct_results)
{
    WHILE_LEAKING {
        CHECK(stat("/", cold_buffer()) == 0);
        CHECK(getcwd(cold_buffer(), COLD_BYTES));
        CHECK(getrusage(RUSAGE_SELF, cold_buffer()) == 0);
        CHECK(syscall(SYS_uname, cold_buffer()) == 0);
    }
}

CASE(inline_system_call)
{
    int zero = open("/dev/zero", O_RDONLY);
    WHILE_LEAKING
        CHECK(raw_syscall(SYS_read, zero, (long)cold_buffer(), COLD_BYTES, 0) == COLD_BYTES);
}

/* A datagram that meets EFAULT is gone, so retrying is no cure. */
CASE(datagram_into_iovec)
{
    static char payload[2 * COLD_BYTES];
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    WHILE_LEAKING {
        CHECK(send(ends[0], payload, sizeof payload, 0) == sizeof payload);
        struct iovec parts[] = {{cold_buffer(), COLD_BYTES}, {cold_buffer(), COLD_BYTES}};
        struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
        CHECK(recvmsg(ends[1], &message, MSG_DONTWAIT) == sizeof payload);
    }
}

/* Forks a child that holds one end of a pipe and moves `bytes` at a time, slowly. */
static int slow_peer(bool peer_writes, size_t bytes)
{
    static char chunk[64 * KIB];
    int ends[2];
    CHECK(pipe(ends) == 0);
    if (fork_checked() == 0) {
        close(ends[!peer_writes]);
        while ((peer_writes ? write(ends[1], chunk, bytes) : read(ends[0], chunk, bytes)) > 0)
            usleep(3000);
        _exit(0);
    }
    close(ends[peer_writes]);
    return ends[!peer_writes];
}

/* The call is already waiting in the kernel when a cycle starts. */
CASE(blocked_read)
{
    int descriptor = slow_peer(true, 1);
    FILE *stream = fdopen(slow_peer(true, 1), "r");
    CHECK(stream);
    WHILE_LEAKING
        CHECK(read(descriptor, cold_buffer(), 1) == 1 && fgetc(stream) == 0);
}

CASE(blocked_inline_read)
{
    int descriptor = slow_peer(true, 1);
    WHILE_LEAKING
        CHECK(raw_syscall(SYS_read, descriptor, (long)cold_buffer(), 1, 0) == 1);
}

static char large_payload[512 * KIB];

CASE(blocked_write_is_whole)
{
    int descriptor = slow_peer(false, 64 * KIB);
    WHILE_LEAKING
        CHECK(write(descriptor, large_payload, sizeof large_payload) == sizeof large_payload);
}

CASE(blocked_writev_is_whole)
{
    int descriptor = slow_peer(false, 64 * KIB);
    struct iovec parts[] = {{cold_buffer(), COLD_BYTES}, {large_payload, sizeof large_payload}};
    WHILE_LEAKING
        CHECK(writev(descriptor, parts, COUNT_OF(parts)) == COLD_BYTES + sizeof large_payload);
}

static void *send_until_closed(void *socket)
{
    ssize_t sent;
    do {
        sent = send(*(int *)socket, large_payload, sizeof large_payload, MSG_NOSIGNAL);
    } while (sent == sizeof large_payload);
    CHECK(leak_finished);
    return NULL;
}

CASE(blocked_send_and_recv_are_whole)
{
    int ends[2];
    char *buffer = malloc(MIB);
    CHECK(buffer && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pthread_t sender = thread_start(send_until_closed, &ends[0]);
    WHILE_LEAKING
        CHECK(recv(ends[1], buffer, MIB, MSG_WAITALL) == MIB);
    close(ends[1]);
    thread_join(sender);
}

CASE(sleeps)
{
    WHILE_LEAKING {
        CHECK_FULL_NAP(usleep(NAP_MS * 1000) == 0);
        CHECK_FULL_NAP(nanosleep(&nap, NULL) == 0);
    }
}

CASE(poll_select_epoll)
{
    int epoll = epoll_create1(0);
    WHILE_LEAKING {
        CHECK_FULL_NAP(poll(NULL, 0, NAP_MS) == 0);
        CHECK_FULL_NAP(select(0, NULL, NULL, NULL, &(struct timeval){0, NAP_MS * 1000L}) == 0);
        CHECK_FULL_NAP(epoll_wait(epoll, cold_buffer(), 8, NAP_MS) == 0);
    }
}

CASE(timed_semaphore)
{
    sem_t *semaphore = malloc(sizeof *semaphore);
    CHECK(semaphore && sem_init(semaphore, 0, 0) == 0);
    WHILE_LEAKING {
        struct timespec deadline = end_of_nap(CLOCK_REALTIME);
        CHECK(sem_timedwait(semaphore, &deadline) == -1 && errno == ETIMEDOUT);
    }
}

static int connection[2];

static void *reset_after_a_while(void *unused)
{
    CHECK(nanosleep(&nap, NULL) == 0);
    CHECK(setsockopt(connection[0], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
                     sizeof(struct linger)) == 0);
    CHECK(close(connection[0]) == 0);
    return unused;
}

/* The first call has sent a part, and so the error is the second one's. */
CASE(error_after_a_partial_write)
{
    static char data[8 * MIB];
    WHILE_LEAKING {
        connect_by_tcp(connection);
        CHECK(write(connection[1], data, 1) == 1);
        const pthread_t peer = thread_start(reset_after_a_while, NULL);
        long sent = raw_syscall(SYS_write, connection[1], (long)data, sizeof data, 0);
        if (sent > 0)
            sent = raw_syscall(SYS_write, connection[1], (long)data, sizeof data, 0);
        CHECK(sent == -ECONNRESET);
        thread_join(peer);
        CHECK(close(connection[1]) == 0);
    }
}
