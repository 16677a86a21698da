/* Every way to wait lasts until its time is up or its event comes. */
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <threads.h>

#include "../support/leak.h"
#include "../support/system.h"

/* What _FORTIFY_SOURCE turns the plain names into. */
int fortified_poll(struct pollfd *, nfds_t, int, size_t) __asm__("__poll_chk");
int fortified_ppoll(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *,
                    size_t) __asm__("__ppoll_chk");
ssize_t fortified_read(int, void *, size_t, size_t) __asm__("__read_chk");
ssize_t fortified_recv(int, void *, size_t, size_t, int) __asm__("__recv_chk");

/* Defines a function that checks one wait. */
#define NAP(name, condition)       \
    static void name(void)         \
    {                              \
        CHECK_FULL_NAP(condition); \
    }

/* The same for a wait that must fail with `error`, and whose clock may be coarse. */
#define TIMEOUT(name, call, error)               \
    static void name(void)                       \
    {                                            \
        CHECK((call) == -1 && errno == (error)); \
    }

static const struct timespec *deadline(clockid_t clock)
{
    static __thread struct timespec end;
    end = end_of_nap(clock);
    return &end;
}

NAP(relative_sleep, clock_nanosleep(CLOCK_MONOTONIC, 0, &nap, cold_buffer()) == 0)
NAP(absolute_sleep,
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, deadline(CLOCK_MONOTONIC), NULL) == 0)
NAP(c11_sleep, thrd_sleep(&nap, NULL) == 0)

static void whole_second(void)
{
    CHECK(sleep(1) == 0);
}

CASE(other_sleeps)
{
    REPEAT_WHILE_LEAKING(relative_sleep, absolute_sleep, c11_sleep, whole_second);
}

static sigset_t no_signals, all_signals;
static int epoll;

NAP(ppoll_open, ppoll(NULL, 0, &nap, &no_signals) == 0)
NAP(ppoll_masked, ppoll(NULL, 0, &nap, &all_signals) == 0)
NAP(pselect_masked, pselect(0, NULL, NULL, NULL, &nap, &all_signals) == 0)
NAP(epoll_masked, epoll_pwait(epoll, cold_buffer(), 8, NAP_MS, &all_signals) == 0)
NAP(poll_fortified, fortified_poll(cold_buffer(), 0, NAP_MS, COLD_BYTES) == 0)
NAP(ppoll_fortified, fortified_ppoll(cold_buffer(), 0, &nap, NULL, COLD_BYTES) == 0)

CASE(masked_and_fortified_polls)
{
    sigfillset(&all_signals);
    epoll = epoll_create1(0);
    REPEAT_WHILE_LEAKING(ppoll_open, ppoll_masked, pselect_masked, epoll_masked, poll_fortified,
                         ppoll_fortified);
}

static uint32_t *futex_word;

NAP(generic_sleep, syscall(SYS_nanosleep, &nap, NULL) == 0)
NAP(generic_poll, syscall(SYS_poll, NULL, 0, NAP_MS) == 0)
NAP(generic_epoll, syscall(SYS_epoll_wait, epoll, cold_buffer(), 8, NAP_MS) == 0)
NAP(generic_futex,
    syscall(SYS_futex, futex_word, FUTEX_WAIT_PRIVATE, 0, &nap) == -1 && errno == ETIMEDOUT)

CASE(through_the_syscall_function)
{
    epoll = epoll_create1(0);
    futex_word = calloc(1, sizeof *futex_word);
    REPEAT_WHILE_LEAKING(generic_sleep, generic_poll, generic_epoll, generic_futex);
}

NAP(inline_sleep, raw_syscall(SYS_nanosleep, (long)&nap, 0, 0, 0) == 0)
NAP(inline_poll, raw_syscall(SYS_poll, 0, 0, NAP_MS, 0) == 0)
NAP(inline_futex,
    raw_syscall(SYS_futex, (long)futex_word, FUTEX_WAIT_PRIVATE, 0, (long)&nap) == -ETIMEDOUT)

CASE(through_inline_calls)
{
    futex_word = calloc(1, sizeof *futex_word);
    REPEAT_WHILE_LEAKING(inline_sleep, inline_poll, inline_futex);
}

static struct {
    sem_t semaphore, request, reply;
    pthread_mutex_t held, guard;
    pthread_cond_t condition;
} * locks;

TIMEOUT(semaphore_by_clock,
        sem_clockwait(&locks->semaphore, CLOCK_MONOTONIC, deadline(CLOCK_MONOTONIC)), ETIMEDOUT)
NAP(timed_mutex, pthread_mutex_timedlock(&locks->held, deadline(CLOCK_REALTIME)) == ETIMEDOUT)

static void timed_condition(void)
{
    pthread_mutex_lock(&locks->guard);
    int result = pthread_cond_timedwait(&locks->condition, &locks->guard, deadline(CLOCK_REALTIME));
    CHECK(result == ETIMEDOUT || result == 0);
    pthread_mutex_unlock(&locks->guard);
}

static void *reply_slowly(void *unused)
{
    while (sem_wait(&locks->request) == 0) {
        usleep(3000);
        sem_post(&locks->reply);
    }
    CHECK(false);
    return unused;
}

static void endless_semaphore(void)
{
    CHECK(sem_post(&locks->request) == 0 && sem_wait(&locks->reply) == 0);
}

CASE(locks_in_the_heap)
{
    CHECK(locks = calloc(1, sizeof *locks));
    sem_init(&locks->semaphore, 0, 0), sem_init(&locks->request, 0, 0),
        sem_init(&locks->reply, 0, 0);
    pthread_mutex_lock(&locks->held);
    thread_start(reply_slowly, NULL);
    REPEAT_WHILE_LEAKING(semaphore_by_clock, timed_mutex, timed_condition, endless_semaphore);
}

static int quiet_socket, quiet_listener;

static void open_quiet_sockets(void)
{
    const struct timeval timeout = {.tv_usec = NAP_MS * 1000L};
    const struct sockaddr_un address = {AF_UNIX, "listener"};
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    quiet_socket = ends[0];
    quiet_listener = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(quiet_listener, (const struct sockaddr *)&address, sizeof address) == 0);
    CHECK(listen(quiet_listener, 1) == 0 && unlink(address.sun_path) == 0);
    CHECK(setsockopt(quiet_socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    CHECK(setsockopt(quiet_listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
}

TIMEOUT(socket_read, read(quiet_socket, cold_buffer(), 1), EAGAIN)
TIMEOUT(socket_readv, readv(quiet_socket, &(struct iovec){cold_buffer(), 1}, 1), EAGAIN)
TIMEOUT(socket_recvfrom, recvfrom(quiet_socket, cold_buffer(), 1, 0, NULL, NULL), EAGAIN)
TIMEOUT(socket_read_fortified, fortified_read(quiet_socket, cold_buffer(), 1, COLD_BYTES), EAGAIN)
TIMEOUT(socket_recv_fortified, fortified_recv(quiet_socket, cold_buffer(), 1, COLD_BYTES, 0),
        EAGAIN)
TIMEOUT(socket_accept, accept(quiet_listener, NULL, NULL), EAGAIN)

/* A timeout makes these calls fail with EINTR even under SA_RESTART. */
CASE(sockets_with_timeouts)
{
    open_quiet_sockets();
    REPEAT_WHILE_LEAKING(socket_read, socket_readv, socket_recvfrom, socket_read_fortified,
                         socket_recv_fortified, socket_accept);
}

CASE(stdio_on_a_socket_with_a_timeout)
{
    open_quiet_sockets();
    FILE *stream = fdopen(quiet_socket, "r");
    CHECK(stream);
    WHILE_LEAKING {
        CHECK(!fgets(cold_buffer(), COLD_BYTES, stream) && errno == EAGAIN);
        clearerr(stream);
    }
}

static mqd_t queue;

TIMEOUT(empty_queue,
        mq_timedreceive(queue, cold_buffer(), COLD_BYTES, NULL, deadline(CLOCK_REALTIME)),
        ETIMEDOUT)

CASE(message_queue)
{
    queue = queue_open();
    REPEAT_WHILE_LEAKING(empty_queue);
}

CASE(system_v_semaphore)
{
    int set = semget(IPC_PRIVATE, 1, 0600), other_results = 0;
    if (set < 0)
        skip("System V semaphores are not available");
    WHILE_LEAKING
        other_results +=
            semtimedop(set, &(struct sembuf){.sem_op = -1}, 1, &nap) != -1 || errno != EAGAIN;
    CHECK(semctl(set, 0, IPC_RMID) == 0 && other_results == 0);
}

static volatile sig_atomic_t woken;

static void wake(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    woken++;
}

static void *wait_for_signal(void *suspend)
{
    int result = suspend ? sigsuspend(&no_signals) : pause();
    CHECK(result == -1 && errno == EINTR && leak_finished && woken);
    return NULL;
}

CASE(pause_and_sigsuspend)
{
    handle_signal(SIGUSR1, wake, 0);
    pthread_t threads[] = {thread_start(wait_for_signal, NULL),
                           thread_start(wait_for_signal, &(char){0})};
    leak_elsewhere();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        do {
            pthread_kill(threads[i], SIGUSR1);
        } while (pthread_timedjoin_np(threads[i], NULL, deadline(CLOCK_REALTIME)) == ETIMEDOUT);
}

/* A restart that began the wait afresh each time would never end, since this leak waits for it. */
static void *wait_inline_for_long(void *unused)
{
    const struct timespec long_nap = {.tv_nsec = 300 * NANOSECONDS_PER_MS};
    CHECK(raw_syscall(SYS_nanosleep, (long)&long_nap, 0, 0, 0) == 0);
    CHECK(raw_syscall(SYS_poll, 0, 0, 300, 0) == 0);
    return unused;
}

CASE(timeouts_do_not_start_over)
{
    pthread_t waiter = thread_start(wait_inline_for_long, NULL);
    for (size_t mib = 0; pthread_tryjoin_np(waiter, NULL) == EBUSY; mib++) {
        CHECK(mib < 4 * KIB);
        leak_bytes(MIB);
        usleep(500);
    }
}
