#include "buffers/data.h"

#include <limits.h>
#include <sys/socket.h>

#include "buffers/look.h"
#include "os/assert.h"

struct call_data data_in(const struct system_call *call, struct call_shape shape)
{
    const uintptr_t *arguments = call->arguments + shape.data_argument;
    switch (shape.layout) {
    case DATA_TYPED_BUFFER:
        return (struct call_data){DATA_BUFFER, arguments[0], sizeof(long) + arguments[1]};
    case DATA_VECTOR:
    case DATA_MESSAGES:
        return (struct call_data){shape.layout, arguments[0],
                                  min_size((unsigned)arguments[1], IOV_MAX)};
    default:
        return (struct call_data){shape.layout, arguments[0], arguments[1]};
    }
}

struct call_data data_messages_from(struct call_data data, size_t first)
{
    ASSERT(first <= data.count);
    return (struct call_data){DATA_MESSAGES, data.address + first * sizeof(struct mmsghdr),
                              data.count - first};
}

struct call_data data_message_at(struct call_data data, size_t index)
{
    return (struct call_data){DATA_MESSAGE, data_messages_from(data, index).address, 1};
}

static size_t count_messages(struct call_data data)
{
    return data.layout == DATA_MESSAGES ? data.count : data.layout == DATA_MESSAGE;
}

static bool read_header(struct call_data data, size_t index, struct msghdr *header)
{
    return look_copy_in(header, data_message_at(data, index).address, sizeof *header);
}

struct walk {
    struct range wanted;
    size_t offset;
    range_visitor visit;
    void *context;
};

static void walk_buffer(struct walk *walk, uintptr_t start, size_t size)
{
    const struct range offsets = range_at(walk->offset, size);
    const struct range part = range_intersect(walk->wanted, offsets);
    if (!range_is_empty(part))
        walk->visit(range_at(start + (part.start - offsets.start), range_size(part)),
                    walk->context);
    walk->offset = offsets.end;
}

static void walk_vector(struct walk *walk, uintptr_t vector, size_t count)
{
    struct iovec parts[16];
    count = min_size(count, IOV_MAX);
    for (size_t done = 0; done < count && walk->offset < walk->wanted.end;) {
        const size_t batch = min_size(count - done, COUNT_OF(parts));
        if (!look_copy_in(parts, vector + done * sizeof *parts, batch * sizeof *parts))
            return;
        for (size_t i = 0; i < batch; i++)
            walk_buffer(walk, (uintptr_t)parts[i].iov_base, parts[i].iov_len);
        done += batch;
    }
}

void data_visit(struct call_data data, struct range bytes, range_visitor visit, void *context)
{
    struct walk walk = {bytes, 0, visit, context};
    struct msghdr header;
    if (data.layout == DATA_BUFFER)
        walk_buffer(&walk, data.address, data.count);
    else if (data.layout == DATA_VECTOR)
        walk_vector(&walk, data.address, data.count);
    for (size_t i = 0; i < count_messages(data) && read_header(data, i, &header); i++)
        walk_vector(&walk, (uintptr_t)header.msg_iov, header.msg_iovlen);
}

void data_visit_envelopes(struct call_data data, range_visitor visit, void *context)
{
    struct msghdr header;
    for (size_t i = 0; i < count_messages(data) && read_header(data, i, &header); i++) {
        visit(range_at(data_message_at(data, i).address, sizeof(struct mmsghdr)), context);
        visit(range_at((uintptr_t)header.msg_iov,
                       min_size(header.msg_iovlen, IOV_MAX) * sizeof *header.msg_iov),
              context);
        visit(range_at((uintptr_t)header.msg_name, header.msg_namelen), context);
        visit(range_at((uintptr_t)header.msg_control, header.msg_controllen), context);
    }
}
