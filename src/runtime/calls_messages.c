/* The calls that pass bytes through the kernel, which may be the only copy of a pointer. */
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "mark/scan.h"
#include "runtime/calls.h"
#include "world/actions.h"
#include "world/held.h"

/* What a pipe holds. More than this at once is taken for bulk data. */
#define LARGEST_MESSAGE (64 * KIB)

struct transfer {
    const struct request *request;
    void (*note)(uintptr_t pointer);
    enum { UNKNOWN, CHANNEL, STORAGE } kind; /* of the descriptor */
};

static bool is_queue(long number)
{
    return number == SYS_msgsnd || number == SYS_msgrcv || number == SYS_mq_timedsend ||
           number == SYS_mq_timedreceive;
}

static bool is_storage(const struct system_call *call)
{
    struct stat status = {0};
    return !is_queue(call->number) && os_syscall(SYS_fstat, call->arguments[0], &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode));
}

static void note_candidate(struct candidate candidate, void *data)
{
    struct transfer *transfer = data;
    if (transfer->kind == UNKNOWN)
        transfer->kind = is_storage(&transfer->request->call) ? STORAGE : CHANNEL;
    if (transfer->kind == STORAGE)
        return;
    thread_begin_busy(transfer->request->self);
    transfer->note(candidate.address);
    thread_end_busy(transfer->request->self);
}

/* Returns how many parts there are. A call with one buffer gets `single` as its vector. */
static size_t find_parts(const struct system_call *call, struct iovec *single,
                         const struct iovec **parts)
{
    const uintptr_t *arguments = call->arguments;
    struct msghdr message = {.msg_iov = single, .msg_iovlen = 1};
    *single = (struct iovec){(void *)arguments[1], arguments[2]};
    if (call->number == SYS_msgsnd || call->number == SYS_msgrcv)
        single->iov_base = (long *)arguments[1] + 1; /* past the message's type */
    else if (call->number == SYS_writev || call->number == SYS_readv)
        message =
            (struct msghdr){.msg_iov = (void *)arguments[1], .msg_iovlen = (unsigned)arguments[2]};
    else if ((call->number == SYS_sendmsg || call->number == SYS_recvmsg) &&
             !os_copy(&message, (const void *)arguments[1], sizeof message))
        return 0;
    *parts = message.msg_iov;
    return min_size(message.msg_iovlen, IOV_MAX);
}

/* Notes the pointers that begin in `bytes`, an interval of offsets into the call's data. */
static void note_pointers(const struct request *request, struct range bytes,
                          void (*note)(uintptr_t pointer))
{
    struct transfer transfer = {request, note, UNKNOWN};
    struct iovec single, part;
    const struct iovec *parts = NULL;
    const size_t count = find_parts(&request->call, &single, &parts);
    for (size_t i = 0, offset = 0; i < count && offset < bytes.end; i++, offset += part.iov_len) {
        if (!os_copy(&part, parts + i, sizeof part))
            return;
        struct range wanted = range_intersect(bytes, range_at(offset, part.iov_len));
        if (range_is_empty(wanted) || range_size(wanted) > LARGEST_MESSAGE)
            continue;
        uintptr_t start = (uintptr_t)part.iov_base + (wanted.start - offset);
        scan_until_fault(range_at(start, range_size(wanted)), start, note_candidate, &transfer);
    }
}

static size_t bytes_sent(const struct system_call *call, long result)
{
    if (is_queue(call->number))
        return (int)result == 0 ? SIZE_MAX : 0;
    return result > 0 ? (size_t)result : 0;
}

/* Noting comes first, or the receiver could be done before it and the pointers stay held. But until
 * SIGSEGV is ours, only the call's success shows that the data can be read. */
long calls_send(const struct request *request)
{
    const bool ahead = actions_are_claimed(SIGSEGV) && actions_are_claimed(SIGBUS);
    if (ahead)
        note_pointers(request, (struct range){0, SIZE_MAX}, held_send);
    long result = request_run(request);
    size_t sent = bytes_sent(&request->call, result);
    if (!ahead && sent)
        note_pointers(request, (struct range){0, sent}, held_send);
    else if (ahead && held_any_messages())
        note_pointers(request, (struct range){sent, SIZE_MAX}, held_receive);
    return result;
}

static bool only_looks(const struct system_call *call)
{
    size_t flags = call->number == SYS_recvfrom ? 3 : call->number == SYS_recvmsg ? 2 : 0;
    return flags && (call->arguments[flags] & (MSG_PEEK | MSG_TRUNC));
}

long calls_receive(const struct request *request)
{
    long result = request_run(request);
    if (result > 0 && held_any_messages() && !only_looks(&request->call))
        note_pointers(request, (struct range){0, (size_t)result}, held_receive);
    return result;
}
