/* Pointers that for a while only the kernel holds. They keep their blocks, but not for ever. */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "../support/leak.h"
#include "../support/system.h"

enum { TAG = 3, LARGE = 64 * KIB };

/* Out of line, so that no copy of a pointer stays in the caller's frame. */
static NOINLINE void hand_over(void (*give)(void *parcel))
{
    for (int i = 0; i < PARCELS; i++)
        give(parcel_new(TAG));
}

static void *take_signal_value(void)
{
    sigset_t set;
    siginfo_t info;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    CHECK(sigwaitinfo(&set, &info) == SIGRTMIN);
    return info.si_value.sival_ptr;
}

static void queue_to_process(void *parcel)
{
    CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_ptr = parcel}) == 0);
}

static void queue_to_thread(void *parcel)
{
    CHECK(pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){.sival_ptr = parcel}) == 0);
}

CASE(values_of_queued_signals)
{
    allow_signal(SIGRTMIN, false);
    hand_over(queue_to_process);
    hand_over(queue_to_thread);
    leak();
    for (int i = 0; i < 2 * PARCELS; i++)
        CHECK(parcel_intact(take_signal_value(), TAG));
}

static timer_t timers[PARCELS];

static void create_timer(void *parcel)
{
    static size_t count;
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_ptr = parcel};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timers[count++]) == 0);
}

CASE(values_of_timers)
{
    allow_signal(SIGRTMIN, false);
    hand_over(create_timer);
    leak();
    for (int i = 0; i < PARCELS; i++) {
        CHECK(timer_settime(timers[i], 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
        CHECK(parcel_intact(take_signal_value(), TAG));
    }
}

static int ends[2];

struct __attribute__((packed)) message {
    char kind;
    void *parcel;
    int length;
};

static void by_send(void *parcel)
{
    CHECK(send(ends[1], &(struct message){1, parcel, 0}, sizeof(struct message), 0) > 0);
}

static void by_sendmsg(void *parcel)
{
    struct iovec part = {&(struct message){2, parcel, 0}, sizeof(struct message)};
    CHECK(sendmsg(ends[1], &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, 0) > 0);
}

static void by_writev(void *parcel)
{
    struct iovec parts[] = {{&(char){3}, 1}, {&parcel, sizeof parcel}, {&(int){0}, sizeof(int)}};
    CHECK(writev(ends[1], parts, COUNT_OF(parts)) > 0);
}

static void by_syscall_function(void *parcel)
{
    CHECK(syscall(SYS_write, ends[1], &(struct message){4, parcel, 0}, sizeof(struct message)) > 0);
}

static void receive_parcels(int count)
{
    for (struct message message; count--;) {
        CHECK(read(ends[0], &message, sizeof message) == sizeof message);
        CHECK(parcel_intact(message.parcel, TAG));
    }
}

static void survive_in_socket(int type)
{
    CHECK(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, ends) == 0);
    hand_over(by_send);
    hand_over(by_sendmsg);
    hand_over(by_writev);
    leak();
    receive_parcels(3 * PARCELS);
}

CASE(queued_in_stream_socket)
{
    survive_in_socket(SOCK_STREAM);
}

CASE(queued_in_datagram_socket)
{
    survive_in_socket(SOCK_DGRAM);
}

CASE(queued_by_a_descriptor_that_is_gone)
{
    CHECK(pipe(ends) == 0);
    int original = ends[1];
    ends[1] = dup(original);
    CHECK(close(original) == 0);
    hand_over(by_writev);
    hand_over(by_syscall_function);
    CHECK(close(ends[1]) == 0);
    leak();
    receive_parcels(2 * PARCELS);
}

CASE(always_some_in_the_pipe)
{
    CHECK(pipe(ends) == 0);
    hand_over(by_writev);
    WHILE_LEAKING {
        hand_over(by_writev);
        usleep(500);
        receive_parcels(PARCELS);
    }
}

static void *large_block(void)
{
    void *block = malloc(LARGE);
    CHECK(block);
    return memset(block, 0xee, LARGE);
}

CASE(read_from_the_pipe_and_leaked)
{
    CHECK(pipe(ends) == 0);
    for (size_t done = 0; done < LEAK_MIB * MIB; done += LARGE) {
        void *block = large_block();
        CHECK(write(ends[1], &block, sizeof block) == sizeof block);
        CHECK(read(ends[0], &block, sizeof block) == sizeof block);
    }
}

static int epoll;

static void watch(int operation, int descriptor, void *data)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = data};
    CHECK(epoll_ctl(epoll, operation, descriptor, &event) == 0);
}

/* The registration outlives the descriptor that made it, since a duplicate keeps the file open. */
static void watch_through_closed_descriptor(void *parcel)
{
    int descriptor = eventfd(1, 0);
    watch(EPOLL_CTL_ADD, descriptor, NULL);
    watch(EPOLL_CTL_MOD, descriptor, parcel);
    CHECK(dup(descriptor) >= 0 && close(descriptor) == 0);
}

CASE(epoll_data_outlives_its_descriptor)
{
    epoll = epoll_create1(0);
    hand_over(watch_through_closed_descriptor);
    leak();
    static struct epoll_event events[PARCELS];
    CHECK(epoll_wait(epoll, events, PARCELS, 0) == PARCELS);
    for (int i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(events[i].data.ptr, TAG));
}

static void leak_connections(bool unregister)
{
    epoll = epoll_create1(0);
    for (size_t done = 0; done < LEAK_MIB * MIB; done += 2 * LARGE) {
        int descriptor = eventfd(0, 0);
        watch(EPOLL_CTL_ADD, descriptor, large_block());
        watch(EPOLL_CTL_MOD, descriptor, large_block());
        if (unregister)
            watch(EPOLL_CTL_DEL, descriptor, NULL);
        CHECK(close(descriptor) == 0);
    }
}

CASE(removed_from_epoll_and_leaked)
{
    leak_connections(true);
}

CASE(closed_under_epoll_and_leaked)
{
    leak_connections(false);
}

static NOINLINE void install_filled_stack(void)
{
    stack_t stack = {.ss_sp = memset(large_block(), 0x5a, LARGE), .ss_size = LARGE};
    CHECK(sigaltstack(&stack, NULL) == 0);
}

CASE(alternate_stack)
{
    install_filled_stack();
    leak();
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && is_filled(stack.ss_sp, 0x5a, LARGE));
}
