#include "syscalls/messages.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "buffers/look.h"
#include "mark/scan.h"
#include "os/syscall.h"
#include "roots/entrusted.h"
#include "signals/actions.h"
#include "syscalls/handlers.h"

/* What a pipe holds. Of a longer message a call may take only a small part. */
#define LONGEST_LOOK_AHEAD (64 * KIB)
#define WORTH_ASKING (8 * KIB)

struct transfer {
    int descriptor;
    pointer_note note;
    enum { UNKNOWN, CHANNEL, STORAGE } kind; /* of the descriptor */
};

static bool is_storage(int descriptor)
{
    enum { MEMORY_DEVICES = 1 }; /* such as /dev/null */
    struct stat status = {0};
    return descriptor != NO_DESCRIPTOR && os_syscall(SYS_fstat, descriptor, &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) ||
            (S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES));
}

static void note_candidate(struct candidate candidate, void *data)
{
    struct transfer *transfer = data;
    if (transfer->kind == UNKNOWN)
        transfer->kind = is_storage(transfer->descriptor) ? STORAGE : CHANNEL;
    if (transfer->kind == CHANNEL)
        transfer->note(candidate.address);
}

/* Asking what the descriptor is costs less than examining much that goes to a file. */
static bool is_worth_a_look(struct transfer *transfer, struct range bytes)
{
    if (transfer->kind == UNKNOWN && range_size(bytes) > WORTH_ASKING)
        transfer->kind = is_storage(transfer->descriptor) ? STORAGE : CHANNEL;
    return transfer->kind != STORAGE && !range_is_empty(bytes);
}

static void note_readable(struct range bytes, void *transfer)
{
    if (is_worth_a_look(transfer, bytes))
        scan_until_fault(bytes, bytes.start, note_candidate, transfer);
}

static void note_if_readable(struct range bytes, void *transfer)
{
    if (is_worth_a_look(transfer, bytes))
        note_readable(look_readable_part(bytes), transfer);
}

void messages_note_pointers(struct range bytes, int descriptor, pointer_note note)
{
    note_readable(bytes, &(struct transfer){descriptor, note, UNKNOWN});
}

void messages_keep_pointers(struct call_data data, int descriptor)
{
    data_visit(data, ALL_BYTES, note_if_readable,
               &(struct transfer){descriptor, entrusted_send, UNKNOWN});
}

static struct transfer transfer_of(const struct system_call *call, pointer_note note)
{
    return (struct transfer){rule_of(call)->is_queue ? NO_DESCRIPTOR : (int)call->arguments[0],
                             note, UNKNOWN};
}

/* Visits what a call has transferred, given its result. A device need not have read what it took.
 */
static void visit_transferred(const struct system_call *call, long result, range_visitor visit,
                              void *context)
{
    const struct call_data data = data_of(call);
    if (data.layout != DATA_MESSAGES) {
        const size_t type = rule_of(call)->shape.layout == DATA_TYPED_BUFFER ? sizeof(long) : 0;
        if (result >= 0)
            data_visit(data, (struct range){0, type + (size_t)result}, visit, context);
        return;
    }
    for (int i = 0; i < (int)result; i++) {
        const struct call_data message = data_message_at(data, (size_t)i);
        const size_t length = ((const struct mmsghdr *)message.address)->msg_len;
        data_visit(message, (struct range){0, length}, visit, context);
    }
}

static void lend(struct range bytes, void *unused)
{
    (void)unused;
    entrusted_lend(bytes);
}

/* A queue takes a message whole, and says only whether it did. */
static long count_sent(const struct system_call *call, long result)
{
    if (!rule_of(call)->is_queue)
        return result;
    return (int)result == 0 ? (long)call->arguments[2] : -1;
}

static long send_and_then_note(const struct request *request)
{
    const long result = request_run(request);
    struct transfer transfer = transfer_of(&request->call, entrusted_send);
    visit_transferred(&request->call, count_sent(&request->call, result), note_if_readable,
                      &transfer);
    return result;
}

/* Takes back the notes of what the call did not send. */
static long note_and_then_send(const struct request *request)
{
    const struct system_call *call = &request->call;
    const struct call_data data = data_of(call);
    struct transfer transfer = transfer_of(call, entrusted_send);
    data_visit(data, (struct range){0, LONGEST_LOOK_AHEAD}, note_if_readable, &transfer);
    const long result = request_run(request), count = count_sent(call, result);
    const size_t sent = count < 0 ? 0 : rule_of(call)->is_queue ? SIZE_MAX : (size_t)count;
    if (sent > LONGEST_LOOK_AHEAD) {
        data_visit(data, (struct range){LONGEST_LOOK_AHEAD - SCAN_OVERLAP, sent}, note_if_readable,
                   &transfer);
    } else if (transfer.kind == CHANNEL) {
        transfer.note = entrusted_receive;
        data_visit(data, (struct range){sent, LONGEST_LOOK_AHEAD}, note_if_readable, &transfer);
    }
    return result;
}

/* The sender has the pointers until the call returns, so noting them afterwards is safe. But the
 * receiver may be done by then, and they stay held. So once there are cycles, noting comes first.
 */
long calls_send(const struct request *request)
{
    const struct system_call *call = &request->call;
    const struct call_rule *rule = rule_of(call);
    const bool notes_first = actions_are_claimed(SIGBUS) && rule->shape.layout != DATA_MESSAGES;
    const long result = notes_first ? note_and_then_send(request) : send_and_then_note(request);
    if (optional_argument(call, rule->message_flags) & MSG_ZEROCOPY)
        visit_transferred(call, result, lend, NULL);
    return result;
}

/* A trapped call, or one that another library makes, may lie inside a wrapper that notes the same
 * receipt. To let go of a pointer twice would lose another copy that is still on its way. */
long calls_receive(const struct request *request)
{
    const struct system_call *call = &request->call;
    const long result = request_run(request);
    const bool only_looks =
        optional_argument(call, rule_of(call)->message_flags) & (MSG_PEEK | MSG_TRUNC);
    if (entrusted_any_messages() && !only_looks && !request->context &&
        !request->body_is_neighbours) {
        struct transfer transfer = transfer_of(call, entrusted_receive);
        visit_transferred(call, result, note_readable, &transfer);
    }
    return result;
}

/* vmsplice leaves the pages themselves in the pipe. On the pipe's other end it reads, and then this
 * holds its buffers for a while to no purpose. */
long calls_splice(const struct request *request)
{
    const long result = send_and_then_note(request);
    visit_transferred(&request->call, result, lend, NULL);
    return result;
}
