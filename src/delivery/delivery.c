#include "delivery/delivery.h"

#include "arch/cpu.h"
#include "arch/peek.h"
#include "barrier/barrier.h"
#include "barrier/tripwire.h"
#include "delivery/handler.h"
#include "delivery/restart.h"
#include "policy/trial.h"
#include "process/fork.h"
#include "signals/actions.h"
#include "syscalls/request.h"
#include "threads/faults.h"
#include "threads/handshake.h"
#include "threads/sharers.h"
#include "threads/trap.h"
#include "threads/worker.h"

enum { TRAPPED_BY_DISPATCH = 2 }; /* SYS_USER_DISPATCH */

/* Whatever else they block, our handlers block these. */
#define ALWAYS_BLOCKED_IN_HANDLER                                                              \
    (~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | \
       SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP)))

static bool is_own_fault(const siginfo_t *info, ucontext_t *context)
{
    if (!signal_is_fault(info) || (info->si_signo != SIGSEGV && info->si_signo != SIGBUS))
        return false;
    if (info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR &&
        context_faulted_on_write(context) && barrier_take_fault((uintptr_t)info->si_addr))
        return true;
    if (info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR && tripwire_is_in_use()) {
        trial_note_fault((uintptr_t)info->si_addr, context);
        if (tripwire_take_fault((uintptr_t)info->si_addr))
            return true;
    }
    return peek_recover(info, context);
}

static void take_on_worker(const siginfo_t *info)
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
    if (info->si_signo != SIGSEGV || signal_is_fault(info) || (self && self->masks.handling) ||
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
    char selector = self->trap.selector;
    trap_select(self, DISPATCH_ALLOW);
    action.handler(SIGNAL_SETXID, info, context);
    trap_select(self, selector);
}

/* A call of the 32-bit interface has other numbers and registers, and can only run in place. */
static void take_trapped_call(struct thread *self, const siginfo_t *info, ucontext_t *context)
{
    ASSERT(self->trap.is_on && self->masks.handling);
    const struct system_call call = context_call(context, info->si_syscall);
    long result = CALL_NOT_MADE;
    if (!trap_is_wanted())
        trap_lift(self);
    else if (info->si_arch != MACHINE_AUDIT_ARCH)
        trap_abandon(self);
    else
        result = calls_make_trapped(self, &call, context);
    if (result == CALL_NOT_MADE)
        context_repeat_call(context, call.number);
    else
        context_set_result(context, result);
}

static void answer_handshake(struct thread *self, ucontext_t *context)
{
    mask_note_restored(&self->masks);
    if (self->busy)
        thread_note_interruption(self);
    if (fork_awaits_libc() && self->masks.handling == 1 && context_will_restart_call(context) &&
        context_result(context) == SYS_futex)
        restart_call(self, context); /* see process/fork.h */
    if (self->busy || self->masks.handling != 1 || (self->handshake.word & THREAD_SAFE) ||
        self->tid != os_tid())
        return;
    if (context_follows_call(context) || context_will_restart_call(context))
        region_park(self);
    else
        handshake_answer_mid_stride(self);
    /* On the way into a region the call is our own wait, which must not take the region over. */
    if (!self->deferred.info.si_signo && !self->region.open.stack)
        restart_call(self, context);
}

static os_sigset mask_on_arrival(const struct thread *self, ucontext_t *context)
{
    os_sigset mask = mask_as_believed(&self->masks, *context_mask(context));
    if (self->region.open.stack && self->region.open.wait_mask && context_follows_call(context) &&
        context_result(context) == -EINTR)
        peek_copy(&mask, self->region.open.wait_mask, sizeof mask);
    return mask;
}

/* Whether it came only because it is hidden. A call's own mask may let in one that is blocked. */
static bool is_hidden(const struct thread *self, int number, ucontext_t *context)
{
    return self->masks.hidden & ~*context_mask(context) & SIGNAL_BIT(number);
}

/* The signal stays in the record, and others stay in the kernel, until the outermost handler of a
 * thread that is not busy. A handshake brings that about. */
static void defer(struct thread *self, const siginfo_t *info, ucontext_t *context)
{
    ASSERT(!signal_is_fault(info));
    os_sigset *mask = context_mask(context);
    const os_sigset added = ~(*mask | WITHHOLDABLE_SIGNALS);
    self->deferred = (struct deferred_signal){*info, added, mask_on_arrival(self, context)};
    *mask = (*mask | added) & ~SIGNAL_BIT(SIGNAL_HANDSHAKE);
}

/* Returns whether the signal has been put aside for later. */
static bool put_aside(struct thread *self, const siginfo_t *info, ucontext_t *context)
{
    const bool has_deferred = self->deferred.info.si_signo;
    if (signal_is_fault(info))
        return false;
    if (!self->busy && self->masks.handling == 1 && !has_deferred) {
        mask_recall_hidden(&self->masks, *context_mask(context));
        if (!is_hidden(self, info->si_signo, context))
            return false;
        /* It is to stay pending, and so must really be blocked. */
        trap_abandon(self);
        withheld_add(&self->masks.withheld, info);
        return true;
    }
    if ((SIGNAL_BIT(info->si_signo) & WITHHOLDABLE_SIGNALS) &&
        (has_deferred || !context_is_unmasked(context)))
        withheld_add(&self->masks.withheld, info);
    else
        defer(self, info, context);
    thread_note_interruption(self);
    context_withdraw_call(context);
    return true;
}

/* Ends the outermost handler of a thread that is not busy. It takes back only what was added to the
 * mask, since the signal may have come during a handler that is not routed, and has returned since.
 */
static void deliver_deferred(struct thread *self, ucontext_t *context)
{
    ASSERT(self->masks.handling == 1 && !self->busy);
    struct deferred_signal *deferred = &self->deferred;
    if (!deferred->info.si_signo)
        return;
    *frame_info(context) = deferred->info;
    *context_mask(context) &= ~deferred->blocked_for_it;
    deferred->info.si_signo = 0;
    handler_run(self, context, deferred->mask_on_arrival);
}

static void begin_handling(struct thread *self, ucontext_t *context)
{
    const uint32_t keys = cpu_exchange_keys(0);
    if (!mask_begin_handling(&self->masks, context_mask(context)))
        return;
    self->arrival.keys = keys;
    self->arrival.stack_pointer = context_stack_pointer(context);
    thread_install_signal_stack(self, context);
    if (heap_contains((uintptr_t)context))
        os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGSEGV));
}

static void end_handling(struct thread *self, ucontext_t *context)
{
    if (self->masks.handling == 1 && !self->busy)
        deliver_deferred(self, context);
    context_claim_call(context);
    mask_end_handling(&self->masks, self->busy);
}

void signal_entry(int number, siginfo_t *info, void *raw_context)
{
    ucontext_t *context = raw_context;
    frame_take_over(context); /* system() puts our action back with libc's restorer */
    if (is_own_fault(info, context))
        return;
    if (is_worker_thread) {
        take_on_worker(info);
        return;
    }
    if (number != SIGSEGV && number != SIGBUS)
        context_forget_last_fault(context);
    if (current_thread)
        handshake_note_signal(current_thread);
    if (put_off_at_edge(current_thread, info, context))
        return;
    struct thread *self = current_thread ? current_thread : thread_register(context);
    if (!self || !actions_can_be_deferred() || sharers_include_caller(self)) {
        handler_run_directly(number, info, context);
        return;
    }
    begin_handling(self, context);
    if (number == SIGNAL_SETXID && info->si_code == SI_TKILL)
        run_setxid_handler(self, info, context);
    else if (number == SIGNAL_HANDSHAKE)
        answer_handshake(self, context);
    else if (number == SIGSYS && info->si_code == TRAPPED_BY_DISPATCH && self->trap.is_on)
        take_trapped_call(self, info, context);
    else if (!put_aside(self, info, context))
        handler_run(self, context, mask_on_arrival(self, context));
    end_handling(self, context);
    handshake_note_signal(self);
}
