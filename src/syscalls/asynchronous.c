/* The calls of io_uring and the kernel's AIO, whose requests outlive the call that submits them. */
#include <linux/aio_abi.h>
#include <sys/epoll.h>
#include <sys/uio.h>

#include "barrier/facilities.h"
#include "buffers/look.h"
#include "collector/collector.h"
#include "roots/entrusted.h"
#include "roots/rings.h"
#include "syscalls/handlers.h"
#include "syscalls/messages.h"

enum {
    ENTER_REGISTERED_RING = 1 << 4, /* newer than some headers */
    REGISTER_BUFFERS2 = 15,
    REGISTER_BUFFERS_UPDATE = 16,
    REGISTER_RESIZE_RINGS = 33,
    OPERATION_SEND_ZC = 47,
    OPERATION_SENDMSG_ZC = 48,
    LARGEST_REGISTRATION = 64, /* of the structures that hold an address */
};

static void lose_sight(struct thread *self)
{
    if (facilities_have(FACILITY_COLLECTION))
        calls_give_up(self, FACILITY_COLLECTION, FACILITY_REASON_UNSEEN_RING);
}

/* No cycle may find the new mapping before it is noted. A program that had to be trapped makes its
 * other calls unseen, too. */
static long set_up(const struct request *request)
{
    const void *outcome = (const void *)request->call.arguments[1];
    collector_suspend(request->self);
    facilities_lose(FACILITY_MPROTECT, FACILITY_REASON_ASYNCHRONOUS);
    const long result = request_run(request);
    if (result >= 0) {
        bool is_followed = !request->context;
        thread_begin_busy(request->self);
        if (request->call.number == SYS_io_setup)
            rings_add_context(*(const aio_context_t *)outcome);
        else if (is_followed)
            is_followed = rings_add((int)result, outcome);
        thread_end_busy(request->self);
        if (!is_followed)
            lose_sight(request->self);
    }
    collector_resume();
    return result;
}

static void keep_start(struct range buffer, void *unused)
{
    (void)unused;
    entrusted_for_good(buffer.start);
}

/* The kernel copies a vector or a header as it takes the request, and the program may drop them. */
static void keep_data(struct call_data data, int descriptor, bool is_sent)
{
    data_visit(data, ALL_BYTES, keep_start, NULL);
    data_visit_envelopes(data, keep_start, NULL);
    if (is_sent)
        messages_keep_pointers(data, descriptor);
}

static void keep_words(struct range memory)
{
    messages_note_pointers(memory, NO_DESCRIPTOR, entrusted_for_good);
}

static void keep_ring_request(const struct io_uring_sqe *request, size_t size)
{
    static const struct {
        enum data_layout layout;
        bool is_sent;
    } operations[] = {
        [IORING_OP_READV] = {DATA_VECTOR, false},
        [IORING_OP_RECVMSG] = {DATA_MESSAGE, false},
        [IORING_OP_WRITEV] = {DATA_VECTOR, true},
        [IORING_OP_SENDMSG] = {DATA_MESSAGE, true},
        [IORING_OP_WRITE] = {DATA_BUFFER, true},
        [IORING_OP_WRITE_FIXED] = {DATA_BUFFER, true},
        [IORING_OP_SEND] = {DATA_BUFFER, true},
        [OPERATION_SEND_ZC] = {DATA_BUFFER, true},
        [OPERATION_SENDMSG_ZC] = {DATA_MESSAGE, true},
    };
    keep_words(range_at((uintptr_t)request, size));
    if (request->opcode < COUNT_OF(operations))
        keep_data(
            (struct call_data){operations[request->opcode].layout, request->addr, request->len},
            request->flags & IOSQE_FIXED_FILE ? NO_DESCRIPTOR : request->fd,
            operations[request->opcode].is_sent);
    struct epoll_event event;
    if (request->opcode == IORING_OP_EPOLL_CTL && look_copy_in(&event, request->addr, sizeof event))
        entrusted_for_good(event.data.u64);
}

static void keep_ring_requests(struct thread *self, const uintptr_t *arguments)
{
    thread_begin_busy(self);
    const bool is_followed = !(arguments[3] & ENTER_REGISTERED_RING) &&
                             rings_visit_requests((int)arguments[0], keep_ring_request);
    thread_end_busy(self);
    if (!is_followed)
        lose_sight(self);
}

/* Buffers come as a vector, or in a structure that points to a vector and to their tags. Whatever
 * else is registered has its addresses in the structure itself. */
static void keep_registered(const uintptr_t *arguments)
{
    struct {
        uint32_t count, flags;
        uint64_t reserved, vector, tags;
    } added;
    struct {
        uint32_t offset, reserved;
        uint64_t vector, tags;
        uint32_t count;
    } changed;
    const uintptr_t address = arguments[2];
    struct call_data buffers = {DATA_VECTOR, address, (unsigned)arguments[3]};
    uintptr_t tags = 0;
    switch ((uint8_t)arguments[1]) {
    case IORING_REGISTER_BUFFERS:
        break;
    case REGISTER_BUFFERS2:
        if (!look_copy_in(&added, address, sizeof added))
            return;
        buffers = (struct call_data){DATA_VECTOR, added.vector, added.count};
        tags = added.tags;
        break;
    case REGISTER_BUFFERS_UPDATE:
        if (!look_copy_in(&changed, address, sizeof changed))
            return;
        buffers = (struct call_data){DATA_VECTOR, changed.vector, changed.count};
        tags = changed.tags;
        break;
    default:
        keep_words(look_readable_part(range_at(address, LARGEST_REGISTRATION)));
        return;
    }
    keep_words(look_readable_part(range_at(buffers.address, buffers.count * sizeof(struct iovec))));
    keep_words(look_readable_part(range_at(tags, buffers.count * sizeof tags)));
}

static void keep_control_blocks(const uintptr_t *arguments)
{
    uintptr_t address = 0;
    struct iocb block;
    for (size_t i = 0; (long)i < (long)arguments[1]; i++) {
        if (!look_copy_in(&address, arguments[2] + i * sizeof address, sizeof address) ||
            !look_copy_in(&block, address, sizeof block))
            return;
        const unsigned operation = block.aio_lio_opcode;
        const bool is_vector = operation == IOCB_CMD_PREADV || operation == IOCB_CMD_PWRITEV;
        entrusted_for_good(address);
        entrusted_for_good(block.aio_data);
        keep_data((struct call_data){is_vector ? DATA_VECTOR : DATA_BUFFER, block.aio_buf,
                                     block.aio_nbytes},
                  (int)block.aio_fildes,
                  operation == IOCB_CMD_PWRITE || operation == IOCB_CMD_PWRITEV);
    }
}

long calls_queue_requests(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    switch (request->call.number) {
    case SYS_io_submit:
        keep_control_blocks(arguments);
        break;
    case SYS_io_uring_enter:
        if ((unsigned)arguments[1] && facilities_have(FACILITY_COLLECTION))
            keep_ring_requests(request->self, arguments);
        break;
    case SYS_io_uring_register:
        if ((uint8_t)arguments[1] == REGISTER_RESIZE_RINGS)
            lose_sight(request->self);
        keep_registered(arguments);
        break;
    default:
        return set_up(request);
    }
    return request_run(request);
}
