#include "world/delivery.h"

#include <linux/audit.h>

#include "os/peek.h"
#include "os/task.h"
#include "world/actions.h"
#include "world/faults.h"
#include "world/handler.h"
#include "world/masks.h"
#include "world/region.h"
#include "world/restart.h"
#include "world/world.h"

enum { TRAPPED_BY_DISPATCH = 2 }; /* SYS_USER_DISPATCH */

#define GRACE (40 * MICROSECOND)

/* Whatever else they block, our handlers block these. */
#define ALWAYS_BLOCKED_IN_HANDLER                                                              \
    (~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | \
       SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP)))

static bool is_own_fault(const siginfo_t *info, ucontext_t *context)
{
    if (!signal_is_fault(info) || (info->si_signo != SIGSEGV && info->si_signo != SIGBUS))
        return false;
    if (info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR &&
        context_faulted_on_write(context) && world.hooks.fault((uintptr_t)info->si_addr))
        return true;
    return os_recover_peek(info, context);
}

static void take_on_marker(const siginfo_t *info)
{
    if (signal_is_fault(info))
        handler_take_default(info);
    else
        faults_withhold(info);
}

/* Our handlers leave SIGSEGV unblocked. One that was sent may find a handler in its first or last
 * steps, which `handling` does not cover. It is left pending until that has returned. */
static bool put_off_at_edge(const struct thread *self, const siginfo_t *info, ucontext_t *context)
{
    os_sigset *mask = context_mask(context);
    if (info->si_signo != SIGSEGV || signal_is_fault(info) || (self && self->handling) ||
        (~*mask & ALWAYS_BLOCKED_IN_HANDLER) || heap_contains(context_stack_pointer(context)))
        return false;
    *mask = ALL_SIGNALS;
    os_sigmask(SIG_SETMASK, ALL_SIGNALS);
    signal_send_again(info);
    return true;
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

long signal_make_call(struct thread *self, const struct system_call *call, ucontext_t *context)
{
    const uint32_t always_allowed = 3; /* the default key, which our own memory has */
    task_exchange_protection_keys(context_protection_keys(context) & ~always_allowed);
    const long result = world.hooks.trapped(self, call, context);
    task_lift_protection_keys();
    return result;
}

/* A call of the 32-bit interface has other numbers and registers, and can only run in place. */
static void take_trapped_call(struct thread *self, const siginfo_t *info, ucontext_t *context)
{
    const struct system_call call = context_call(context, info->si_syscall);
    long result = CALL_NOT_MADE;
    if (!world.trap_wanted)
        region_lift_trap(self);
    else if (info->si_arch != AUDIT_ARCH_X86_64)
        region_abandon_trap(self);
    else
        result = signal_make_call(self, &call, context);
    if (result == CALL_NOT_MADE)
        context_repeat_call(context, call.number);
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
    if (self->awaits_libc_fork && self->handling == 1 && context_will_restart_call(context) &&
        context_result(context) == SYS_futex)
        restart_call(self, context); /* see runtime/fork.c */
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
    os_sigset mask = mask_as_believed(self, *context_mask(context));
    if (self->region.stack && self->region.wait_mask && context_follows_call(context) &&
        context_result(context) == -EINTR)
        os_copy(&mask, self->region.wait_mask, sizeof mask);
    return mask;
}

/* Whether it came only because it is hidden. A call's own mask may let in one that is blocked. */
static bool is_hidden(const struct thread *self, int number, ucontext_t *context)
{
    return self->hidden & ~*context_mask(context) & SIGNAL_BIT(number);
}

/* The signal stays in the record, and others stay in the kernel, until the outermost handler of a
 * thread that is not busy. A handshake brings that about. */
static void defer(struct thread *self, const siginfo_t *info, ucontext_t *context)
{
    os_sigset *mask = context_mask(context);
    const os_sigset added = ~(*mask | WITHHOLDABLE_SIGNALS);
    self->roots.deferred = (struct deferred_signal){*info, added, mask_on_arrival(self, context)};
    *mask = (*mask | added) & ~SIGNAL_BIT(SIGNAL_HANDSHAKE);
}

/* Returns whether the signal has been put aside for later. */
static bool put_aside(struct thread *self, const siginfo_t *info, ucontext_t *context)
{
    const bool has_deferred = self->roots.deferred.info.si_signo;
    if (signal_is_fault(info))
        return false;
    if (!self->busy && self->handling == 1 && !has_deferred) {
        if (!is_hidden(self, info->si_signo, context))
            return false;
        /* It is to stay pending, and so must really be blocked. */
        region_abandon_trap(self);
        withheld_add(&self->roots.withheld, info);
        return true;
    }
    if ((SIGNAL_BIT(info->si_signo) & WITHHOLDABLE_SIGNALS) &&
        (has_deferred || !context_is_unmasked(context)))
        withheld_add(&self->roots.withheld, info);
    else
        defer(self, info, context);
    self->interrupted = true;
    context_withdraw_call(context);
    return true;
}

/* Ends the outermost handler of a thread that is not busy. It takes back only what was added to the
 * mask, since the signal may have come during a handler that is not routed, and has returned since.
 */
static void deliver_deferred(struct thread *self, ucontext_t *context)
{
    struct deferred_signal *deferred = &self->roots.deferred;
    if (!deferred->info.si_signo)
        return;
    *frame_info(context) = deferred->info;
    *context_mask(context) &= ~deferred->blocked_for_it;
    deferred->info.si_signo = 0;
    handler_run(self, context, deferred->mask_on_arrival);
}

static void begin_handling(struct thread *self, ucontext_t *context)
{
    const uint32_t keys = task_exchange_protection_keys(0);
    if (++self->handling > 1)
        return;
    self->handler_keys = keys;
    self->resume_mask = context_mask(context);
    self->roots.interrupted_at = context_stack_pointer(context);
    thread_install_signal_stack(self, context);
    if (heap_contains((uintptr_t)context))
        os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGSEGV));
}

static void end_handling(struct thread *self, ucontext_t *context)
{
    if (self->handling == 1 && !self->busy)
        deliver_deferred(self, context);
    context_claim_call(context);
    handler_end(self, self->handling - 1);
}

void signal_entry(int number, siginfo_t *info, void *raw_context)
{
    ucontext_t *context = raw_context;
    frame_take_over(context); /* system() puts our action back with libc's restorer */
    if (is_own_fault(info, context))
        return;
    if (is_marker_thread) {
        take_on_marker(info);
        return;
    }
    if (put_off_at_edge(current_thread, info, context))
        return;
    struct thread *self = current_thread ? current_thread : thread_register(context);
    if (!self || world.cannot_defer ||
        ((self->lent || world.has_strangers) && self->tid != os_tid())) {
        handler_run_directly(number, info, context);
        return;
    }
    begin_handling(self, context);
    if (number == SIGNAL_SETXID && info->si_code == SI_TKILL)
        run_setxid_handler(self, info, context);
    else if (number == SIGNAL_HANDSHAKE)
        answer_handshake(self, context);
    else if (number == SIGSYS && info->si_code == TRAPPED_BY_DISPATCH && self->trap_on)
        take_trapped_call(self, info, context);
    else if (!put_aside(self, info, context))
        handler_run(self, context, mask_on_arrival(self, context));
    end_handling(self, context);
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
    mask_release_withheld(self); /* the program may block the handshake */
}

long signal_perform_trapped(const struct system_call *call, void *data)
{
    struct thread *self = current_thread;
    if (self->busy)
        return os_perform(call);
    const os_sigset during = mask_as_believed(self, *context_mask(data));
    const os_sigset after = handler_mask | (mask_of_silence() & SIGNAL_BIT(SIGSEGV));
    /* The call must find pending whatever came before it. Its region has pinned the stack. */
    os_sigmask(SIG_BLOCK, WITHHOLDABLE_SIGNALS);
    withheld_give_back(&self->roots.withheld, ALL_SIGNALS);
    return os_perform_unmasked(call, &during, &after);
}
