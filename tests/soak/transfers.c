/* Threads that block in the kernel, which then writes to their heap buffers. None of them takes a
 * signal, so no call may fail, and no write may be short. */
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "worker.h"

/* Some messages are larger than a pipe or a socket, so that senders block too. */
enum { LARGEST_MESSAGE = 320 * KIB };

struct header {
    size_t bytes; /* 0 ends the conversation */
    uint64_t byte;
};

struct channel {
    FILE *incoming;
    int outgoing;
};

static struct channel channels[CHANNELS];

/* These return how much arrived. */

static ssize_t by_read(FILE *stream, char *buffer, size_t bytes)
{
    return read(fileno(stream), buffer, bytes);
}

static ssize_t by_poll_and_readv(FILE *stream, char *buffer, size_t bytes)
{
    struct pollfd *wanted = malloc(sizeof *wanted);
    CHECK(wanted);
    *wanted = (struct pollfd){.fd = fileno(stream), .events = POLLIN};
    CHECK(poll(wanted, 1, -1) == 1 && wanted->revents == POLLIN);
    size_t half = bytes / 2;
    return readv(wanted->fd, (struct iovec[]){{buffer, half}, {buffer + half, bytes - half}}, 2);
}

static ssize_t by_stdio(FILE *stream, char *buffer, size_t bytes)
{
    return (ssize_t)fread(buffer, 1, bytes, stream);
}

static ssize_t by_raw_call(FILE *stream, char *buffer, size_t bytes)
{
    return raw_syscall(SYS_read, fileno(stream), (long)buffer, (long)bytes, 0);
}

static ssize_t (*const methods[])(FILE *, char *, size_t) = {by_read, by_poll_and_readv, by_stdio,
                                                             by_raw_call};
_Static_assert(CHANNELS == 2 * COUNT_OF(methods), "each method has a pipe and a socket");

void transfers_prepare(void)
{
    for (size_t i = 0; i < CHANNELS; i++) {
        int ends[2];
        CHECK((i % 2 ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
        channels[i] = (struct channel){fdopen(ends[0], "r"), ends[1]};
        CHECK(channels[i].incoming);
    }
}

static void send_all(const struct worker *worker, const void *data, size_t bytes)
{
    CHECK(write(channels[worker->number].outgoing, data, bytes) == (ssize_t)bytes);
}

static void receive_all(const struct worker *worker, void *buffer, size_t bytes)
{
    FILE *stream = channels[worker->number].incoming;
    for (size_t done = 0; done < bytes;) {
        ssize_t count = methods[worker->number / 2](stream, (char *)buffer + done, bytes - done);
        CHECK(count > 0);
        done += (size_t)count;
    }
}

void play_sender(struct worker *worker)
{
    while (next_round(worker)) {
        size_t bound = random_below(&worker->random, 8) ? 3 * PAGE : LARGEST_MESSAGE;
        struct header header = {1 + random_below(&worker->random, bound), worker->rounds % 256};
        void *data = malloc(header.bytes);
        CHECK(data);
        memset(data, (int)header.byte, header.bytes);
        send_all(worker, &header, sizeof header);
        take_nap(); /* the receiver waits with its buffer, while cycles come and go */
        send_all(worker, data, header.bytes);
    }
    send_all(worker, &(struct header){0}, sizeof(struct header));
}

void play_receiver(struct worker *worker)
{
    /* Old blocks, since those are the ones that a cycle protects. */
    struct header *header = malloc(sizeof *header);
    char *buffer = malloc(2 * LARGEST_MESSAGE);
    CHECK(header && buffer);
    for (; receive_all(worker, header, sizeof *header), header->bytes; worker->rounds++) {
        char *place = buffer + random_below(&worker->random, LARGEST_MESSAGE);
        receive_all(worker, place, header->bytes);
        CHECK(is_filled(place, (int)header->byte, header->bytes));
    }
}
