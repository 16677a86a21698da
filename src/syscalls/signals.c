/* The calls that concern signals, as far as the kernel's answer would show our handlers and stacks,
 * or our hiding of a mask. */
#include <errno.h>
#include <time.h>

#include "buffers/look.h"
#include "collector/collector.h"
#include "os/clock.h"
#include "roots/entrusted.h"
#include "signals/actions.h"
#include "signals/alternate.h"
#include "syscalls/handlers.h"
#include "threads/faults.h"

static THREAD_LOCAL os_sigset raw_mask; /* the last that it set by syscall(), with the handshake */
static THREAD_LOCAL bool has_just_blocked_handshake;

bool calls_have_just_blocked_handshake(void)
{
    return has_just_blocked_handshake;
}

/* Most of them take something new and give something old, through optional pointers. */
static bool copy_in(void *target, uintptr_t source, size_t size)
{
    return !source || look_copy_in(target, source, size);
}

static long copy_out(const struct request *request, long result, uintptr_t target,
                     const void *source, size_t size)
{
    if (result != 0 || !target)
        return result;
    if (request->context && heap_contains(target)) /* for the barrier's fault */
        os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGSEGV));
    return look_copy_out(target, source, size) ? 0 : -EFAULT;
}

long calls_change_action(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    struct os_action action, previous;
    if (arguments[3] != sizeof action.mask)
        return -EINVAL;
    if (!copy_in(&action, arguments[1], sizeof action))
        return -EFAULT;
    long result = actions_exchange((int)arguments[0], arguments[1] ? &action : NULL, &previous);
    return copy_out(request, result, arguments[2], &previous, sizeof previous);
}

static long exchange_trapped_mask(const struct request *request, int how, const os_sigset *set,
                                  os_sigset *previous)
{
    ASSERT(request->context && request->self->masks.handling);
    struct thread *self = request->self;
    os_sigset *real = context_mask(request->context), mask = mask_as_believed(&self->masks, *real);
    *previous = mask;
    if (set && !mask_apply(&mask, how, *set))
        return -EINVAL;
    has_just_blocked_handshake = mask & ~*previous & SIGNAL_BIT(SIGNAL_HANDSHAKE);
    mask_adopt(&self->masks, &mask);
    *real = mask;
    return 0;
}

/* Unlike libc's other functions, syscall() lets a program block the handshake. It is told that it
 * has, for as long as the mask stays as it set it. */
static long exchange_raw_mask(int how, const os_sigset *set, os_sigset *previous)
{
    const os_sigset handshake = SIGNAL_BIT(SIGNAL_HANDSHAKE);
    const os_sigset change = set ? *set & (how == SIG_UNBLOCK ? ALL_SIGNALS : ~handshake) : 0;
    const long result = os_perform_trappably(
        SYSTEM_CALL(SYS_rt_sigprocmask, how, set ? &change : NULL, previous, sizeof change));
    if (result != 0)
        return result;
    if ((*previous | handshake) == raw_mask)
        *previous = raw_mask;
    raw_mask = *previous;
    if (set)
        mask_apply(&raw_mask, how, *set & ~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP)));
    return 0;
}

long calls_change_mask(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    const int how = (int)arguments[0];
    os_sigset set = 0, previous = 0;
    if (arguments[3] != sizeof set)
        return -EINVAL;
    if (!copy_in(&set, arguments[1], sizeof set))
        return -EFAULT;
    const os_sigset *given = arguments[1] ? &set : NULL;
    const long result = request->context ? exchange_trapped_mask(request, how, given, &previous)
                                         : exchange_raw_mask(how, given, &previous);
    return copy_out(request, result, arguments[2], &previous, sizeof previous);
}

/* Our handler blocks more than the program does, and may have withheld a signal. */
long calls_list_pending(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    if (!request->context)
        return CALL_NOT_MADE;
    os_sigset pending = 0;
    struct system_call for_us = request->call;
    for_us.arguments[0] = (uintptr_t)&pending;
    os_sigmask(SIG_BLOCK, mask_of_silence());
    const long result = os_perform(&for_us);
    pending |= withheld_signals(&request->self->masks.withheld);
    pending &= mask_as_believed(&request->self->masks, *context_mask(request->context));
    return result == 0 && !arguments[0] && arguments[1]
               ? -EFAULT
               : copy_out(request, result, arguments[0], &pending, arguments[1]);
}

long calls_change_alternate_stack(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    stack_t stack, previous;
    if (!copy_in(&stack, arguments[0], sizeof stack))
        return -EFAULT;
    uintptr_t stack_pointer =
        request->context ? context_stack_pointer(request->context) : (uintptr_t)&stack;
    thread_begin_busy(request->self);
    long result = alternate_stack_exchange(&request->self->alternate_stack,
                                           arguments[0] ? &stack : NULL, &previous, stack_pointer);
    thread_end_busy(request->self);
    return copy_out(request, result, arguments[1], &previous, sizeof previous);
}

/* A handler that began before it was routed returns through the trap. Nothing may come between our
 * own return and that one, since the mask in its frame is now the one that we hide from. */
long calls_return_from_handler(const struct request *request)
{
    ucontext_t *context = request->context;
    if (!context)
        return CALL_NOT_MADE;
    ucontext_t *frame = (ucontext_t *)context_stack_pointer(context);
    if (heap_contains((uintptr_t)frame))
        os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGSEGV));
    mask_adopt(&request->self->masks, context_mask(frame));
    *context_mask(context) = ALL_SIGNALS;
    context_divert_to_sigreturn(context);
    return 0;
}

/* During a cycle the marker, or a thread that hides the signal, may take one that the program
 * blocks, and has it for a moment. The sender would then not find it pending. So the cycle ends
 * first, and the next one keeps clear of it. The handler waits for the end of the suspension. */
static long send_between_cycles(const struct request *request)
{
    collector_suspend(request->self);
    thread_begin_busy(request->self);
    const long result = request_run_unstopped(request);
    collector_resume();
    thread_end_busy(request->self);
    collector_start_serving(request->self);
    return result;
}

long calls_send_signal(const struct request *given)
{
    struct request request = *given;
    const struct call_rule *rule = rule_of(&request.call);
    siginfo_t info;
    const bool has_info =
        look_copy_in(&info, optional_argument(&request.call, rule->signal_info), sizeof info);
    if (has_info)
        entrusted_send((uintptr_t)info.si_value.sival_ptr);
    if (!signal_is_withholdable((int)optional_argument(&request.call, rule->signal)))
        return request_run(&request);
    if (request.self->handlers
            .over_our_locks) /* a crash handler, and the cycle may be waiting for us */
        return request_run_unstopped(&request);
    if (request.call.number != SYS_rt_tgsigqueueinfo)
        return send_between_cycles(&request);
    if (has_info) {
        signal_stamp_for_thread(&info);
        request.call.arguments[rule->signal_info - 1] = (uintptr_t)&info;
    }
    return request_run(&request);
}

static void shorten(struct timespec *timeout, uint64_t nanoseconds)
{
    timeout->tv_sec -= (time_t)(nanoseconds / SECOND);
    timeout->tv_nsec -= (long)(nanoseconds % SECOND);
    if (timeout->tv_nsec < 0)
        *timeout = (struct timespec){timeout->tv_sec - 1, timeout->tv_nsec + (long)SECOND};
    if (timeout->tv_sec < 0)
        *timeout = (struct timespec){0};
}

/* Another thread may have the signal for a moment, in which this call misses it, or is woken for
 * nothing and fails with EINTR. It then looks again. */
static long wait_for_withholdable(struct request request)
{
    const struct thread *self = request.self;
    struct timespec timeout = {0};
    if (look_copy_in(&timeout, request.call.arguments[2], sizeof timeout))
        request.call.arguments[2] = (uintptr_t)&timeout;
    for (const unsigned handlers_run = self->handlers.begun;;) {
        const uint32_t returns = faults_count_returns();
        const uint64_t start = os_now();
        const long result = request_run(&request);
        const long error = (int)result == -1 ? errno : -result;
        const bool may_have_missed =
            error == EINTR || (error == EAGAIN && returns != faults_count_returns());
        if (!may_have_missed || self->handlers.begun != handlers_run ||
            self->deferred.info.si_signo)
            return result;
        shorten(&timeout, os_now() - start);
    }
}

long calls_wait_for_signal(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    os_sigset wanted = 0;
    look_copy_in(&wanted, arguments[0], sizeof wanted);
    const long result =
        wanted & WITHHOLDABLE_SIGNALS ? wait_for_withholdable(*request) : request_run(request);
    if ((int)result > 0 && arguments[1])
        entrusted_receive_signal((const siginfo_t *)arguments[1]);
    return result;
}
