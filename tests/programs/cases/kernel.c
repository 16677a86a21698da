/* Pointers that for a while only the kernel holds. They keep their blocks, but not for ever. */
#include <sys/socket.h>
#include <sys/uio.h>

#include "../support/leak.h"
#include "../support/system.h"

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
        CHECK(parcel_intact(message.parcel, HANDED_TAG));
    }
}

static void survive_in_socket(int type)
{
    CHECK(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, ends) == 0);
    parcels_hand_over(by_send);
    parcels_hand_over(by_sendmsg);
    parcels_hand_over(by_writev);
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
    parcels_hand_over(by_writev);
    parcels_hand_over(by_syscall_function);
    CHECK(close(ends[1]) == 0);
    leak();
    receive_parcels(2 * PARCELS);
}

CASE(always_some_in_the_pipe)
{
    CHECK(pipe(ends) == 0);
    parcels_hand_over(by_writev);
    WHILE_LEAKING {
        parcels_hand_over(by_writev);
        usleep(500);
        receive_parcels(PARCELS);
    }
}

CASE(read_from_the_pipe_and_leaked)
{
    CHECK(pipe(ends) == 0);
    for (size_t done = 0; done < LEAK_MIB * MIB; done += LARGE_BYTES) {
        void *block = large_block();
        CHECK(write(ends[1], &block, sizeof block) == sizeof block);
        CHECK(read(ends[0], &block, sizeof block) == sizeof block);
    }
}

static NOINLINE void install_filled_stack(void)
{
    stack_t stack = {.ss_sp = memset(large_block(), 0x5a, LARGE_BYTES), .ss_size = LARGE_BYTES};
    CHECK(sigaltstack(&stack, NULL) == 0);
}

CASE(alternate_stack)
{
    install_filled_stack();
    leak();
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && is_filled(stack.ss_sp, 0x5a, LARGE_BYTES));
}
