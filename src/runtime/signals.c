#include "runtime/signals.h"

#include "os/peek.h"
#include "os/task.h"
#include "world/actions.h"
#include "world/held.h"
#include "world/masks.h"

bool signals_copy(void *target, uintptr_t source, size_t size)
{
    actions_claim_once(SIGSEGV);
    return os_copy(target, (const void *)source, size);
}

/* A signal that is only believed to be blocked needs a handler to withhold it. */
long signals_exchange_mask(struct thread *self, int how, const os_sigset *set, os_sigset *previous)
{
    os_sigset hiding = set && how != SIG_UNBLOCK ? *set & RESERVED_SIGNALS : 0;
    for (; hiding; hiding &= hiding - 1)
        actions_claim_once((int)lowest_bit(hiding) + 1);
    return mask_exchange(self, how, set, previous);
}

void signals_hold_value(struct thread *self, union sigval value)
{
    thread_begin_busy(self);
    held_send((uintptr_t)value.sival_ptr);
    thread_end_busy(self);
}

/* Makes the withheld signals in `wanted` really pending. Returns those that it has blocked. */
static os_sigset hand_withheld_to_kernel(struct thread *self, os_sigset wanted)
{
    const os_sigset due = self->withheld & wanted;
    if (!due)
        return 0;
    const os_sigset first = due & -due;
    os_sigmask(SIG_BLOCK, first);
    self->withheld &= ~first;
    os_syscall(SYS_tgkill, os_pid(), os_tid(), lowest_bit(first) + 1);
    return first;
}

/* Inside the region, where a blocked SIGSEGV or SIGSYS meets no fault or trap. */
static long wait_body(const struct system_call *call, void *data)
{
    const struct request *request = data;
    os_sigset wanted = 0, blocked = 0;
    if (request->self->withheld && !request->context &&
        signals_copy(&wanted, call->arguments[0], sizeof wanted))
        blocked = hand_withheld_to_kernel(request->self, wanted);
    long result = request->body(call, request->data);
    if (blocked)
        os_sigmask(SIG_UNBLOCK, blocked);
    return result;
}

long signals_wait(const struct request *request)
{
    const siginfo_t *info = (const siginfo_t *)request->call.arguments[1];
    long result = region_run(request->self, &request->call, NULL, wait_body, (void *)request);
    if ((int)result > 0 && info && info->si_code == SI_QUEUE) {
        thread_begin_busy(request->self);
        held_receive((uintptr_t)info->si_value.sival_ptr);
        thread_end_busy(request->self);
    }
    return result;
}

/* The raw calls. Each takes something new and gives something old, through optional pointers. */

static bool copy_in(void *target, uintptr_t source, size_t size)
{
    return !source || signals_copy(target, source, size);
}

static long copy_out(long result, uintptr_t target, const void *source, size_t size)
{
    return result != 0 || !target || signals_copy((void *)target, (uintptr_t)source, size)
               ? result
               : -EFAULT;
}

static long raw_action(const uintptr_t *arguments)
{
    struct os_action action, previous;
    if (arguments[3] != sizeof action.mask)
        return -EINVAL;
    if (!copy_in(&action, arguments[1], sizeof action))
        return -EFAULT;
    long result = actions_exchange((int)arguments[0], arguments[1] ? &action : NULL, &previous);
    return copy_out(result, arguments[2], &previous, sizeof previous);
}

/* libc saves a mask with the trap off and restores it with the trap on, or the other way round. So
 * a trapped call deals in the real mask, and leaves alone what the program believes. */
static long raw_mask(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    const int how = (int)arguments[0];
    os_sigset set = 0, previous = 0;
    if (arguments[3] != sizeof set)
        return -EINVAL;
    if (!copy_in(&set, arguments[1], sizeof set))
        return -EFAULT;
    long result = 0;
    if (request->context) {
        os_sigset *mask = context_mask(request->context);
        previous = *mask;
        if (arguments[1] && !mask_apply(mask, how, set))
            return -EINVAL;
        *mask &= ~RESERVED_SIGNALS;
    } else {
        result = signals_exchange_mask(request->self, how, arguments[1] ? &set : NULL, &previous);
    }
    return copy_out(result, arguments[2], &previous, sizeof previous);
}

static long raw_pending(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    os_sigset pending = 0;
    long result = os_syscall(SYS_rt_sigpending, &pending, arguments[1]);
    if (request->context) /* our handler blocks more than the program does */
        pending &= *context_mask(request->context);
    pending |= request->self->withheld;
    return arguments[0] ? copy_out(result, arguments[0], &pending, arguments[1]) : -EFAULT;
}

static long raw_alternate_stack(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    stack_t stack, previous;
    if (!copy_in(&stack, arguments[0], sizeof stack))
        return -EFAULT;
    uintptr_t stack_pointer =
        request->context ? context_stack_pointer(request->context) : (uintptr_t)&stack;
    long result = alternate_stack_exchange(request->self, arguments[0] ? &stack : NULL, &previous,
                                           stack_pointer);
    return copy_out(result, arguments[1], &previous, sizeof previous);
}

/* A handler that began before it was routed returns through the trap. */
static long raw_return(ucontext_t *context)
{
    if (!context)
        return CALL_NOT_MADE;
    *context_mask((ucontext_t *)context_stack_pointer(context)) &= ~RESERVED_SIGNALS;
    context_divert_to_sigreturn(context);
    return 0;
}

static long raw_queue(const struct request *request, uintptr_t address)
{
    siginfo_t info;
    if (signals_copy(&info, address, sizeof info))
        signals_hold_value(request->self, info.si_value);
    return request_run(request);
}

long calls_change_signals(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    switch (request->call.number) {
    case SYS_rt_sigaction:
        return raw_action(arguments);
    case SYS_rt_sigprocmask:
        return raw_mask(request);
    case SYS_rt_sigpending:
        return raw_pending(request);
    case SYS_sigaltstack:
        return raw_alternate_stack(request);
    case SYS_rt_sigreturn:
        return raw_return(request->context);
    default:
        return raw_queue(request, arguments[request->call.number == SYS_rt_sigqueueinfo ? 2 : 3]);
    }
}
