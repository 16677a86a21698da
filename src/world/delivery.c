#include "world/delivery.h"

#include "os/peek.h"
#include "os/task.h"
#include "world/actions.h"
#include "world/handler.h"
#include "world/masks.h"
#include "world/region.h"
#include "world/restart.h"
#include "world/world.h"

enum { TRAPPED_BY_DISPATCH = 2 }; /* SYS_USER_DISPATCH */

#define GRACE (40 * MICROSECOND)
#define DEFERRING_MASK (~(RESERVED_SIGNALS | SIGNAL_BIT(SIGNAL_HANDSHAKE)))

static bool is_own_fault(const siginfo_t *info, ucontext_t *context)
{
    if (!signal_is_fault(info) || (info->si_signo != SIGSEGV && info->si_signo != SIGBUS))
        return false;
    if (info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR &&
        context_faulted_on_write(context) && world.hooks.fault((uintptr_t)info->si_addr))
        return true;
    return os_recover_peek(info, context);
}

/* The marker has the fault signals unblocked, so it may be picked for one that was sent. */
static void pass_to_main_thread(const siginfo_t *info)
{
    if (signal_is_fault(info))
        handler_take_default(info);
    else
        os_syscall(SYS_tgkill, os_pid(), os_pid(), info->si_signo);
}

/* glibc's handler makes one system call and wakes the sender, which is safe at any moment. */
static void run_setxid_handler(struct thread *self, siginfo_t *info, ucontext_t *context)
{
    struct os_action action = actions_take(SIGNAL_SETXID);
    if (!os_action_has_handler(&action))
        return;
    char selector = self->selector;
    self->selector = DISPATCH_ALLOW;
    action.handler(SIGNAL_SETXID, info, context);
    self->selector = selector;
}

static void take_trapped_call(struct thread *self, long number, ucontext_t *context)
{
    struct system_call call = context_call(context, number);
    long result = CALL_NOT_MADE;
    if (world.trap_wanted)
        result = world.hooks.trapped(self, &call, context);
    else
        region_lift_trap(self);
    if (result == CALL_NOT_MADE)
        context_repeat_call(context, number);
    else
        context_set_result(context, result);
}

/* At just any instruction a pointer may be in pieces, as in a swap that goes byte by byte. At a
 * call it is whole, so the thread is given a moment to reach malloc, free or the kernel. */
static void answer_mid_stride(struct thread *self)
{
    if (region_answer_in_passing(self))
        return;
    if (self->state & THREAD_WARNED) {
        world.threads_mid_stride++;
        region_park(self);
        world.threads_mid_stride--;
    } else {
        current_bins = &no_bins;
        self->grace_ends = os_now() + GRACE;
        self->state |= THREAD_WARNED;
    }
}

static void answer_handshake(struct thread *self, ucontext_t *context)
{
    if (self->busy)
        self->interrupted = true;
    if (self->busy || self->handling != 1 || (self->state & THREAD_SAFE) || self->tid != os_tid())
        return;
    if (context_follows_call(context) || context_will_restart_call(context))
        region_park(self);
    else
        answer_mid_stride(self);
    /* On the way into a region the call is our own wait, which must not take the region over. */
    if (!self->roots.deferred.info.si_signo && !self->region.stack)
        restart_call(self, context);
}

static os_sigset mask_on_arrival(const struct thread *self, ucontext_t *context)
{
    os_sigset mask = *context_mask(context) | self->hidden;
    if (self->region.stack && self->region.wait_mask && context_follows_call(context) &&
        context_result(context) == -EINTR)
        os_copy(&mask, self->region.wait_mask, sizeof mask);
    return mask;
}

/* Returns whether the signal has been put aside for later. */
static bool put_aside(struct thread *self, const siginfo_t *info, ucontext_t *context)
{
    const os_sigset bit = SIGNAL_BIT(info->si_signo), mask = mask_on_arrival(self, context);
    struct deferred_signal *deferred = &self->roots.deferred;
    if (signal_is_fault(info))
        return false;
    if ((bit & RESERVED_SIGNALS) && (bit & self->hidden & mask)) {
        self->withheld |= bit;
        return true;
    }
    if (!self->busy && self->handling == 1 && !deferred->info.si_signo)
        return false;

    self->interrupted = true;
    context_withdraw_call(context);
    if (bit & RESERVED_SIGNALS) {
        self->withheld |= bit;
    } else {
        *deferred = (struct deferred_signal){*info, *context_mask(context), mask};
        *context_mask(context) = DEFERRING_MASK;
    }
    return true;
}

/* Ends the outermost handler of a thread that is not busy. */
static void deliver_what_was_put_aside(struct thread *self, ucontext_t *context)
{
    struct deferred_signal *deferred = &self->roots.deferred;
    if (self->withheld) {
        os_sigmask(SIG_SETMASK, ALL_SIGNALS);
        mask_release_withheld(self);
    }
    if (!deferred->info.si_signo)
        return;
    *frame_info(context) = deferred->info;
    *context_mask(context) = deferred->mask_before;
    deferred->info.si_signo = 0;
    handler_run(self, context, deferred->mask_on_arrival);
}

void signal_entry(int number, siginfo_t *info, void *raw_context)
{
    ucontext_t *context = raw_context;
    frame_take_over(context); /* system() puts our action back with libc's restorer */
    if (is_own_fault(info, context))
        return;
    if (is_marker_thread) {
        pass_to_main_thread(info);
        return;
    }
    struct thread *self = current_thread ? current_thread : thread_register(context);
    if (!self || world.cannot_defer ||
        ((self->lent || world.has_strangers) && self->tid != os_tid())) {
        handler_run_directly(number, info, context);
        return;
    }

    self->handling++;
    if (self->handling == 1) {
        thread_install_signal_stack(self, context);
        self->roots.interrupted_at = context_stack_pointer(context);
    }
    if (number == SIGNAL_SETXID && info->si_code == SI_TKILL) {
        run_setxid_handler(self, info, context);
    } else if (number == SIGNAL_HANDSHAKE) {
        answer_handshake(self, context);
    } else if (number == SIGSYS && info->si_code == TRAPPED_BY_DISPATCH && self->trap_on) {
        take_trapped_call(self, info->si_syscall, context);
    } else if (!put_aside(self, info, context)) {
        handler_run(self, context, mask_on_arrival(self, context));
    }

    if (self->handling == 1) {
        if (!self->busy)
            deliver_what_was_put_aside(self, context);
        if (self->trap_on)
            *context_mask(context) &= ~RESERVED_SIGNALS;
    }
    context_claim_call(context);
    self->handling--;
}

/* SI_USER is the one kind of signal that RLIMIT_SIGPENDING cannot refuse. */
void signal_queue_handshake(void)
{
    os_signal_thread(os_tid(), &(siginfo_t){.si_signo = SIGNAL_HANDSHAKE, .si_code = SI_USER});
}

void thread_take_interruption(struct thread *self)
{
    if (self->handling)
        return;
    self->interrupted = false;
    actions_claim(SIGNAL_HANDSHAKE);
    signal_queue_handshake();
}

long signal_perform_trapped(const struct system_call *call, void *data)
{
    const struct thread *self = current_thread;
    if (self->busy)
        return os_perform(call);
    return os_perform_unmasked(call, context_mask(data), &(os_sigset){handler_mask});
}
