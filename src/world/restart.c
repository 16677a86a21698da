#include "world/restart.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "os/decode.h"
#include "os/peek.h"
#include "world/actions.h"
#include "world/world.h"

/* A relative timeout that the kernel does not update starts over. */
static long repeat(struct thread *self, struct system_call call, ucontext_t *context)
{
    uintptr_t *times = call.number == SYS_nanosleep ? call.arguments : NULL;
    if (call.number == SYS_clock_nanosleep && !(call.arguments[1] & TIMER_ABSTIME))
        times = call.arguments + 2;
    if (times && times[1])
        times[0] = times[1];

    /* A signal that comes before the call is made again would have interrupted it. */
    long result = world.hooks.trapped(self, &call, context);
    return result == CALL_NOT_MADE ? -EINTR : result;
}

/* Whether only a signal or an error makes this call come short. */
static bool transfers_all(const struct system_call *call)
{
    enum { MEMORY_DEVICES = 1 }; /* such as /dev/zero and /dev/urandom */
    struct stat file = {0};
    int type = 0;
    switch (call->number) {
    case SYS_getrandom:
        return true;
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
        return os_syscall(SYS_fstat, call->arguments[0], &file) == 0 && S_ISCHR(file.st_mode) &&
               major(file.st_rdev) == MEMORY_DEVICES && minor(file.st_rdev) < 10;
    case SYS_recvfrom:
        return (call->arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
               os_syscall(SYS_getsockopt, call->arguments[0], SOL_SOCKET, SO_TYPE, &type,
                          &(socklen_t){sizeof type}) == 0 &&
               type == SOCK_STREAM;
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
        return os_syscall(SYS_fstat, call->arguments[0], &file) == 0 && !S_ISREG(file.st_mode);
    default:
        return false;
    }
}

/* Transfers what is left after `done` bytes, one buffer at a time. Returns the new total. */
static size_t complete(struct thread *self, struct system_call call, ucontext_t *context,
                       size_t done)
{
    uintptr_t *buffer = call.arguments + (call.number != SYS_getrandom); /* and its size */
    struct iovec part = {(void *)buffer[0], buffer[1]};
    const struct iovec *parts = &part;
    size_t count = 1;
    if (call.number == SYS_readv || call.number == SYS_writev) {
        parts = part.iov_base;
        count = min_size((unsigned)part.iov_len, IOV_MAX);
        call.number = call.number == SYS_readv ? SYS_read : SYS_write;
    }
    for (size_t i = 0, end = 0; i < count && os_copy(&part, parts + i, sizeof part); i++) {
        end += part.iov_len;
        if (end <= done)
            continue;
        buffer[0] = (uintptr_t)part.iov_base + part.iov_len - (end - done);
        buffer[1] = end - done;
        long result = world.hooks.trapped(self, &call, context);
        done += result > 0 ? (size_t)result : 0;
        if (done < end)
            break;
    }
    return done;
}

static bool signal_can_end(const struct system_call *call)
{
    const int command = (int)call->arguments[1];
    switch (call->number) {
    case SYS_futex:
        return (command & FUTEX_CMD_MASK) == FUTEX_WAIT ||
               (command & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    case SYS_fcntl:
        return command == F_SETLKW || command == F_OFD_SETLKW;
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_flock:
    case SYS_open:
    case SYS_openat:
        return true;
    default:
        return false;
    }
}

/* Left to the kernel, the call would not be ended by a signal that came during the pause. */
static void resume(struct thread *self, ucontext_t *context)
{
    const struct system_call call = context_call(context, context_result(context));
    if (!signal_can_end(&call))
        return;
    context_step_over_call(context);
    long result = world.hooks.trapped(self, &call, context);
    const int arrived = self->roots.deferred.info.si_signo;
    if (result == CALL_NOT_MADE && (!arrived || actions_restart_calls(arrived)))
        context_repeat_call(context, call.number);
    else
        context_set_result(context, result == CALL_NOT_MADE ? -EINTR : result);
}

void restart_call(struct thread *self, ucontext_t *context)
{
    if (context_will_restart_call(context)) {
        resume(self, context);
        return;
    }
    const long result = context_result(context);
    if (!context_follows_call(context) || (result <= 0 && result != -EINTR))
        return;
    const struct system_call call = context_call(context, decode_call_number(context));
    if (result > 0 && transfers_all(&call))
        context_set_result(context, (long)complete(self, call, context, (size_t)result));
    else if (result == -EINTR && call.number >= 0 && call.number != SYS_close)
        context_set_result(context, repeat(self, call, context));
}
