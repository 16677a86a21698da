#include "delivery/restart.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "arch/decode.h"
#include "os/sandbox.h"
#include "os/syscall.h"
#include "signals/actions.h"
#include "syscalls/request.h"
#include "threads/faults.h"

/* A relative timeout that the kernel does not update starts over. */
static long repeat(struct thread *self, struct system_call call, ucontext_t *context)
{
    uintptr_t *times = call.number == SYS_nanosleep ? call.arguments : NULL;
    if (call.number == SYS_clock_nanosleep && !(call.arguments[1] & TIMER_ABSTIME))
        times = call.arguments + 2;
    if (times && times[1])
        times[0] = times[1];
    /* A signal that comes before the call is made again would have interrupted it. */
    long result = calls_make_trapped(self, &call, context);
    return result == CALL_NOT_MADE ? -EINTR : result;
}

static bool transfers_all(const struct system_call *call)
{
    enum { MEMORY_DEVICES = 1 };
    const struct call_rule *rule = rule_of(call);
    const uintptr_t flags = optional_argument(call, rule->message_flags);
    struct stat file = {0};
    int type = 0;
    switch (rule->wholeness) {
    case WHOLE_FROM_MEMORY_DEVICE:
        return os_syscall(SYS_fstat, call->arguments[0], &file) == 0 && S_ISCHR(file.st_mode) &&
               major(file.st_rdev) == MEMORY_DEVICES && minor(file.st_rdev) < 10;
    case WHOLE_IF_ASKED:
        return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
               os_syscall(SYS_getsockopt, call->arguments[0], SOL_SOCKET, SO_TYPE, &type,
                          &(socklen_t){sizeof type}) == 0 &&
               type == SOCK_STREAM;
    case WHOLE_UNLESS_TO_FILE:
        return os_syscall(SYS_fstat, call->arguments[0], &file) == 0 && !S_ISREG(file.st_mode);
    default:
        return rule->wholeness == WHOLE_ALWAYS;
    }
}

struct completion {
    struct thread *self;
    const struct system_call *call;
    ucontext_t *context;
    size_t done;
    bool came_short;
};

/* The call that does for one buffer what this one does for all of its own. */
static struct system_call call_for_part(const struct system_call *whole, struct range part)
{
    const struct call_rule *rule = rule_of(whole);
    const uintptr_t start = part.start, size = range_size(part), descriptor = whole->arguments[0];
    const bool sends = rule->shape.outputs == OUTPUTS_NONE;
    if (rule->shape.layout == DATA_MESSAGE)
        return *SYSTEM_CALL(sends ? SYS_sendto : SYS_recvfrom, descriptor, start, size,
                            optional_argument(whole, rule->message_flags));
    if (rule->shape.layout == DATA_VECTOR)
        return *SYSTEM_CALL(sends ? SYS_write : SYS_read, descriptor, start, size);
    struct system_call call = *whole;
    call.arguments[rule->shape.data_argument] = start;
    call.arguments[rule->shape.data_argument + 1] = size;
    return call;
}

static bool read_timeout(int socket, bool of_sending, struct timeval *limit)
{
    socklen_t size = sizeof *limit;
    return (of_sending
                ? os_syscall(SYS_getsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, limit, &size)
                : os_syscall(SYS_getsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, limit, &size)) == 0;
}

/* A call that has transferred something leaves a socket's error for the next call to report. A new
 * one would use it up, and so must not be the one that waits. */
static bool socket_is_ready(const struct completion *completion)
{
    const bool sends = rule_of(completion->call)->shape.outputs == OUTPUTS_NONE;
    struct pollfd socket = {(int)completion->call->arguments[0], sends ? POLLOUT : POLLIN, 0};
    struct timeval limit = {0};
    if (completion->call->number == SYS_getrandom || !read_timeout(socket.fd, sends, &limit))
        return true;
    const uintptr_t flags =
        optional_argument(completion->call, rule_of(completion->call)->message_flags);
    if ((flags & MSG_DONTWAIT) || (os_syscall(SYS_fcntl, socket.fd, F_GETFL) & O_NONBLOCK))
        return false; /* its caller is ready for a short count */
    const long milliseconds = limit.tv_sec * 1000 + (limit.tv_usec + 999) / 1000;
    const struct system_call wait = *SYSTEM_CALL(
        SYS_poll, &socket, 1, milliseconds ? min_size((size_t)milliseconds, INT_MAX) : SIZE_MAX);
    return !sandbox_allows(&wait) ||
           (calls_make_trapped(completion->self, &wait, completion->context) == 1 &&
            !(socket.revents & POLLERR));
}

static void transfer_part(struct range part, void *data)
{
    struct completion *completion = data;
    const struct system_call call = call_for_part(completion->call, part);
    completion->came_short = completion->came_short ||
                             (call.number != completion->call->number && !sandbox_allows(&call)) ||
                             !socket_is_ready(completion);
    if (completion->came_short)
        return;
    const long result = calls_make_trapped(completion->self, &call, completion->context);
    completion->done += result > 0 ? (size_t)result : 0;
    completion->came_short = result != (long)range_size(part);
}

/* Transfers what is left after `done` bytes, one buffer at a time. Returns the new total. */
static size_t complete(struct thread *self, const struct system_call *call, ucontext_t *context,
                       size_t done)
{
    struct completion completion = {self, call, context, done, false};
    data_visit(data_of(call), (struct range){done, SIZE_MAX}, transfer_part, &completion);
    return completion.done;
}

/* Left to the kernel, the call would not be ended by a signal that came during the pause. */
static void resume(struct thread *self, ucontext_t *context)
{
    const struct system_call call = context_call(context, context_result(context));
    if (!call_obeys_restart_flag(&call))
        return;
    context_step_over_call(context);
    long result = calls_make_trapped(self, &call, context);
    const int arrived = self->deferred.info.si_signo;
    if (result == CALL_NOT_MADE && (!arrived || actions_restart_calls(arrived)))
        context_repeat_call(context, call.number);
    else
        context_set_result(context, result == CALL_NOT_MADE ? -EINTR : result);
}

void restart_call(struct thread *self, ucontext_t *context)
{
    ASSERT(self->masks.handling == 1);
    if (context_will_restart_call(context)) {
        resume(self, context);
        return;
    }
    const long result = context_result(context);
    if (!context_follows_call(context) || (result <= 0 && result != -EINTR))
        return;
    const os_sigset admitted = faults_admit();
    const struct system_call call = context_call(context, decode_call_number(context));
    faults_shut_out(admitted);
    if (result > 0 && transfers_all(&call))
        context_set_result(context, (long)complete(self, &call, context, (size_t)result));
    else if (result == -EINTR && call.number >= 0 &&
             rule_of(&call)->interruption != INTERRUPTION_IS_FINAL)
        context_set_result(context, repeat(self, call, context));
}
