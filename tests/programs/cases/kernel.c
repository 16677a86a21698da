/* Pointers that for a while only the kernel holds. They keep their blocks, but not for ever. */
#include <aio.h>
#include <asm/prctl.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <termios.h>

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

static void by_pwritev2(void *parcel)
{
    struct iovec part = {&(struct message){5, parcel, 0}, sizeof(struct message)};
    CHECK(pwritev2(ends[1], &part, 1, -1, 0) > 0);
}

static void by_sendmmsg(void *parcel)
{
    struct iovec part = {&(struct message){6, parcel, 0}, sizeof(struct message)};
    CHECK(sendmmsg(ends[1], &(struct mmsghdr){.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}}, 1,
                   0) == 1);
}

static void by_stream(void *parcel)
{
    FILE *stream = fdopen(dup(ends[1]), "w");
    char buffer[64];
    CHECK(stream && setvbuf(stream, buffer, _IOFBF, sizeof buffer) == 0);
    CHECK(fwrite(&(struct message){7, parcel, 0}, sizeof(struct message), 1, stream) == 1);
    CHECK(fclose(stream) == 0);
}

static void by_aio_write(void *parcel)
{
    static struct message message;
    struct aiocb request = {.aio_fildes = ends[1],
                            .aio_buf = &message,
                            .aio_nbytes = sizeof message,
                            .aio_sigevent.sigev_notify = SIGEV_NONE};
    message.parcel = parcel;
    CHECK(aio_write(&request) == 0);
    CHECK(aio_suspend((const struct aiocb *[]){&request}, 1, NULL) == 0);
    CHECK(aio_return(&request) == sizeof message);
    message.parcel = NULL;
}

static void by_child_in_our_memory(void *parcel)
{
    const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)              /* NOLINTNEXTLINE(clang-analyzer-unix.Vfork) */
        _exit(write(ends[1], &(struct message){8, parcel, 0}, sizeof(struct message)) <= 0);
    CHECK(wait_status(child) == 0);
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
    parcels_hand_over(by_sendmmsg);
    leak();
    receive_parcels(4 * PARCELS);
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

CASE(queued_by_rarer_means)
{
    void (*const means[])(void *) = {by_pwritev2, by_stream, by_aio_write, by_child_in_our_memory};
    CHECK(pipe(ends) == 0);
    for (size_t i = 0; i < COUNT_OF(means); i++)
        parcels_hand_over(means[i]);
    leak();
    receive_parcels(COUNT_OF(means) * PARCELS);
}

CASE(queued_in_a_terminal)
{
    struct termios raw;
    ends[1] = posix_openpt(O_RDWR | O_NOCTTY);
    if (ends[1] < 0)
        skip("there are no pseudo-terminals");
    CHECK(unlockpt(ends[1]) == 0 && (ends[0] = open(ptsname(ends[1]), O_RDWR | O_NOCTTY)) >= 0);
    CHECK(tcgetattr(ends[0], &raw) == 0);
    cfmakeraw(&raw);
    CHECK(tcsetattr(ends[0], TCSANOW, &raw) == 0);
    parcels_hand_over(by_writev);
    leak();
    receive_parcels(PARCELS);
}

enum { LONG_MESSAGE_WORDS = 256 * KIB / sizeof(void *) };

static NOINLINE void send_long_message(void)
{
    parcel_slot *words = map_memory(LONG_MESSAGE_WORDS * sizeof(void *));
    parcels_fill(words + LONG_MESSAGE_WORDS - PARCELS);
    CHECK(write(ends[1], (void *)words, LONG_MESSAGE_WORDS * sizeof(void *)) > 0);
    CHECK(munmap((void *)words, LONG_MESSAGE_WORDS * sizeof(void *)) == 0);
}

CASE(queued_at_the_end_of_a_long_message)
{
    static parcel_slot words[LONG_MESSAGE_WORDS];
    CHECK(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, sizeof words) > 0);
    for (int round = 0; round < 2; round++) { /* before the first cycle, and after it */
        send_long_message();
        leak();
        CHECK(read(ends[0], (void *)words, sizeof words) == sizeof words);
        parcels_verify(words + LONG_MESSAGE_WORDS - PARCELS);
    }
}

static int counters[PARCELS], queue;

static void by_counter_and_type(void *parcel)
{
    static size_t count;
    counters[count] = eventfd(0, 0);
    CHECK(eventfd_write(counters[count++], (uintptr_t)parcel) == 0);
    CHECK(msgsnd(queue, &(long){(long)parcel_new(HANDED_TAG)}, 0, 0) == 0);
}

CASE(kept_as_a_count_or_as_the_type_of_a_message)
{
    queue = msgget(IPC_PRIVATE, 0600);
    parcels_hand_over(by_counter_and_type);
    leak();
    bool intact = true;
    for (size_t i = 0; i < PARCELS; i++) {
        void *type = NULL;
        eventfd_t count = 0;
        intact &= msgrcv(queue, &type, 0, 0, 0) == 0 && parcel_intact(type, HANDED_TAG);
        intact &=
            eventfd_read(counters[i], &count) == 0 && parcel_intact((void *)count, HANDED_TAG);
    }
    CHECK(msgctl(queue, IPC_RMID, NULL) == 0 && intact);
}

static void leak_pages(void)
{
    scrub_stack();
    for (size_t done = 0; done < LEAK_MIB * MIB; done += 2 * PAGE)
        memset(aligned_alloc(PAGE, PAGE), 0xee, PAGE);
}

static NOINLINE void give_page(void)
{
    struct iovec page = {memset(aligned_alloc(PAGE, PAGE), 'g', PAGE), PAGE};
    CHECK(vmsplice(ends[1], &page, 1, SPLICE_F_GIFT) == PAGE);
}

CASE(pages_left_in_a_pipe)
{
    enum { PIPE_PAGES = 16 };
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < PIPE_PAGES; i++)
        give_page();
    leak_pages();
    for (int i = 0; i < PIPE_PAGES; i++) {
        char page[PAGE];
        CHECK(read(ends[0], page, PAGE) == PAGE && is_filled(page, 'g', PAGE));
    }
}

CASE(pages_passed_through_a_pipe_and_leaked)
{
    static char copy[LARGE_BYTES];
    CHECK(pipe(ends) == 0);
    bound_mib += 64; /* what may still be in a pipe */
    for (size_t done = 0; done < LEAK_MIB * MIB; done += LARGE_BYTES) {
        CHECK(vmsplice(ends[1], &(struct iovec){large_block(), LARGE_BYTES}, 1, 0) == LARGE_BYTES);
        CHECK(read(ends[0], copy, sizeof copy) == sizeof copy);
    }
}

static NOINLINE bool send_page_without_copying(void)
{
    return send(ends[1], memset(aligned_alloc(PAGE, PAGE), 'z', PAGE), PAGE,
                MSG_ZEROCOPY | MSG_DONTWAIT) == PAGE;
}

/* What the receiver has no room for waits in the sender's own pages. */
CASE(pages_left_with_a_socket)
{
    connect_by_tcp(ends);
    CHECK(setsockopt(ends[1], SOL_SOCKET, SO_ZEROCOPY, &(int){1}, sizeof(int)) == 0);
    int pages = 0;
    while (pages < PARCELS && send_page_without_copying())
        pages++;
    leak_pages();
    for (char page[PAGE]; pages--;)
        CHECK(recv(ends[0], page, PAGE, MSG_WAITALL) == PAGE && is_filled(page, 'z', PAGE));
}

static uintptr_t hidden_parcels[PARCELS];

/* No driver that keeps a word is on every machine, so the case keeps it where no scan sees it. */
static void by_ioctl(void *parcel)
{
    static size_t count;
    struct message message = {9, parcel, 0};
    hidden_parcels[count++] = ~(uintptr_t)parcel;
    CHECK(ioctl(ends[0], _IOW('d', 1, struct message), &message) == -1);
}

CASE(given_to_a_driver)
{
    CHECK(pipe(ends) == 0);
    parcels_hand_over(by_ioctl);
    leak();
    for (size_t i = 0; i < PARCELS; i++)
        CHECK(parcel_intact((void *)~hidden_parcels[i], HANDED_TAG));
}

static NOINLINE void set_segment_base(void)
{
    CHECK(raw_syscall(SYS_arch_prctl, ARCH_SET_GS, (long)parcel_new(HANDED_TAG), 0, 0) == 0);
}

CASE(kept_as_a_segment_base)
{
    void *base = NULL;
    set_segment_base();
    leak();
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && parcel_intact(base, HANDED_TAG));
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

CASE(received_by_rarer_means_and_leaked)
{
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    FILE *stream = fdopen(ends[0], "r");
    CHECK(stream && setvbuf(stream, NULL, _IONBF, 0) == 0);
    for (size_t i = 0; i < LEAK_MIB * MIB / LARGE_BYTES * 2; i++) {
        void *block = large_block();
        struct iovec part = {&block, sizeof block};
        struct mmsghdr message = {.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
        CHECK(write(ends[1], &block, sizeof block) == sizeof block);
        CHECK(i % 3 == 0   ? recvmmsg(ends[0], &message, 1, 0, NULL) == 1
              : i % 3 == 1 ? preadv2(ends[0], &part, 1, -1, 0) == sizeof block
                           : fread(&block, sizeof block, 1, stream) == 1);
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

static int twice[2];

static void send_twice(void *parcel)
{
    void *copies[] = {parcel, parcel};
    CHECK(write(twice[1], copies, sizeof copies) == sizeof copies);
}

static NOINLINE void receive_one(FILE *stream)
{
    void *parcel;
    CHECK(fread(&parcel, sizeof parcel, 1, stream) == 1 && parcel_intact(parcel, HANDED_TAG));
}

/* Both fread and the call inside it see the receipt. The second copy must still be held. */
CASE(pointer_is_sent_twice)
{
    CHECK(pipe(twice) == 0);
    FILE *stream = fdopen(twice[0], "r");
    CHECK(stream && setvbuf(stream, NULL, _IONBF, 0) == 0);
    parcels_hand_over(send_twice);
    for (size_t i = 0; i < 2 * PARCELS; i++) {
        receive_one(stream);
        scrub_stack();
        leak_bytes(i % 2 ? MIB : 24 * MIB);
    }
}

/* The device takes the bytes without reading them. */
CASE(unreadable_bytes_to_dev_null)
{
    const void *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const int sink = open("/dev/null", O_WRONLY);
    CHECK(write(sink, page, 100) == 100);
    WHILE_LEAKING
        CHECK(write(sink, page, 100) == 100);
}
