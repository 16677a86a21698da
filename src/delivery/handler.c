#include "delivery/handler.h"

#include "arch/cpu.h"
#include "glibc/descriptors.h"
#include "os/memory.h"
#include "os/task.h"
#include "process/checks.h"
#include "process/ending.h"
#include "roots/entrusted.h"
#include "signals/actions.h"
#include "signals/alternate.h"
#include "threads/handshake.h"
#include "threads/region.h"
#include "threads/trap.h"

bool signal_is_fault(const siginfo_t *info)
{
    const os_sigset faults = RESERVED_SIGNALS | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) |
                             SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP);
    return (faults & SIGNAL_BIT(info->si_signo)) && info->si_code > 0;
}

/* Sent again with its own details, so that a core dump shows the program's context and fault. */
void handler_take_default(const siginfo_t *info)
{
    if (os_pid() == 1 && !signal_is_fault(info))
        return; /* the kernel would ignore it, and we would have lost the signal's action */
    os_sigmask(SIG_SETMASK, ALL_SIGNALS);
    os_sigaction(info->si_signo, &(struct os_action){.disposition = SIG_DFL}, NULL);
    if (os_signal_thread(os_tid(), info) != 0 && !signal_is_fault(info))
        os_syscall(SYS_tgkill, os_pid(), os_tid(), info->si_signo);
}

static bool is_fatal(const struct os_action *action, const siginfo_t *info)
{
    if (os_action_has_handler(action) || !(SIGNAL_BIT(info->si_signo) & FATAL_SIGNALS))
        return false;
    return signal_is_fault(info) || (action->disposition == SIG_DFL && os_pid() != 1);
}

/* Returns whether there is a handler to run, and otherwise does what the kernel would. */
static bool needs_handler(const struct os_action *action, const siginfo_t *info)
{
    if (os_action_has_handler(action))
        return true;
    if (action->disposition == SIG_DFL || signal_is_fault(info))
        handler_take_default(info);
    return false;
}

static os_sigset mask_for_handler(const struct os_action *action, int number, os_sigset mask)
{
    return mask | action->mask | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
}

void handler_run_directly(int number, siginfo_t *info, ucontext_t *context)
{
    if (number == SIGNAL_HANDSHAKE && info->si_code != SI_TKILL)
        return;
    struct os_action action = actions_take(number);
    if (needs_handler(&action, info)) {
        os_sigmask(SIG_SETMASK, mask_for_handler(&action, number, *context_mask(context)));
        action.handler(number, info, context);
    } else if (signal_is_fault(info) && !actions_can_be_deferred()) {
        /* A filter may have kept the default from us, but a fault that is blocked kills anyway. */
        *context_mask(context) |= SIGNAL_BIT(number);
        if (number == SIGSYS)
            context_repeat_call(context, info->si_syscall);
    }
}

/* Runs below the frame, wherever that now is. The handler may never come back, or may come back on
 * another thread. */
static void call_handler(ucontext_t *context, os_handler handler, os_sigset mask)
{
    struct thread *self = current_thread;
    siginfo_t *info = frame_info(context);
    const struct suspended_handling handling =
        mask_suspend_handling(&self->masks, context_mask(context), &mask);
    struct suspended_region region;
    region_suspend(self, &region);
    entrusted_receive_signal(info);
    context->uc_stack =
        alternate_stack_enter_handler(&self->alternate_stack, context_stack_pointer(context));
    cpu_exchange_keys(self->arrival.keys);
    const unsigned busy = thread_exchange_busy(self, 0);
    self->handlers.begun++;
    self->handlers.over_our_locks += busy != 0;
    mask_leave_handling(&self->masks);

    if (!region.safe) /* before a pending handshake is let in */
        handshake_note_handler_mid_stride(true);
    os_sigmask(SIG_SETMASK, mask & ~SIGNAL_BIT(SIGNAL_HANDSHAKE));
    handler(info->si_signo, info, context);
    os_sigmask(SIG_BLOCK, handler_mask);
    if (!region.safe)
        handshake_note_handler_mid_stride(false);

    self = thread_self();
    mask_resume_handling(&self->masks, handling);
    alternate_stack_exchange(&self->alternate_stack, &context->uc_stack, NULL,
                             context_stack_pointer(context));
    context->uc_stack.ss_sp = self->signal_stack;
    thread_install_signal_stack(self, context);
    region_resume(self, &region);
    if (handling.depth == 1 && trap_is_idle(self)) /* its call goes on */
        *handling.waiting |= self->masks.hidden;
    thread_exchange_busy(self, busy);
    self->handlers.over_our_locks -= busy && self->handlers.over_our_locks;
    mask_end_handling(&self->masks, busy);
}

/* A thread's descriptor is at the top of its stack, unless that is the main one. */
static bool is_on_stack_of_thread(uintptr_t address)
{
    const uintptr_t tops[] = {cpu_thread_pointer(), (uintptr_t)libc_stack_end};
    for (size_t i = 0; i < COUNT_OF(tops); i++)
        if (address < tops[i] && os_is_mapped(range_pages((struct range){address, tops[i]})))
            return true;
    return false;
}

/* A runtime with small stacks of its own, such as Go's, asks the kernel itself whether there is an
 * alternate stack, and makes do with ours. Its handlers block everything. */
static bool relies_on_our_stack(const struct os_action *action, uintptr_t stack_pointer)
{
    return (action->mask & RESERVED_SIGNALS) == RESERVED_SIGNALS && !heap_contains(stack_pointer) &&
           !is_on_stack_of_thread(stack_pointer);
}

/* The stack may be protected, or bad. */
static ucontext_t *copy_frame(const ucontext_t *context, struct range stack)
{
    os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGSEGV));
    return frame_copy(context, stack);
}

/* Returns the frame on the stack where the handler is to run, or NULL if it has no room there. */
static ucontext_t *place_frame(const struct thread *self, ucontext_t *context,
                               const struct os_action *action)
{
    const stack_t *alternate = &self->alternate_stack;
    const struct range theirs = range_at((uintptr_t)alternate->ss_sp, alternate->ss_size);
    const struct range ours = thread_signal_stack(self);
    const uintptr_t stack_pointer = context_stack_pointer(context), frame = (uintptr_t)context;
    const bool on_theirs = alternate_stack_holds(&self->alternate_stack, stack_pointer);

    if ((action->flags & SA_ONSTACK) && !on_theirs) {
        if (!range_is_empty(theirs))
            return range_contains(theirs, frame) ? context : copy_frame(context, theirs);
        if (relies_on_our_stack(action, stack_pointer))
            return context;
    }
    bool kernel_switched = range_contains(ours, frame)
                               ? !range_contains(ours, stack_pointer)
                               : range_contains(theirs, frame) && !on_theirs;
    if (!kernel_switched)
        return context;
    return copy_frame(context, (struct range){on_theirs ? theirs.start : 0, frame_room(context)});
}

void handler_run(struct thread *self, ucontext_t *context, os_sigset mask)
{
    ASSERT(self == current_thread && self->masks.handling);
    siginfo_t *info = frame_info(context);
    for (;;) {
        const int number = info->si_signo;
        struct os_action action = actions_take(number);
        if (signal_is_fault(info) && (mask & SIGNAL_BIT(number)))
            action.disposition = SIG_DFL;
        const bool ends_process = is_fatal(&action, info);
        if (ends_process)
            ending_write(self, number);
        if (ends_process && !self->busy)
            checks_finish_by_signal(self, number);
        if (!needs_handler(&action, info)) {
            if (ends_process) /* sigsuspend and its kin may have unblocked it only for their wait */
                *context_mask(context) &= ~SIGNAL_BIT(number);
            return;
        }
        context_claim_call(context);
        ucontext_t *frame = place_frame(self, context, &action);
        if (frame)
            frame_enter(frame, call_handler, action.handler,
                        mask_for_handler(&action, number, mask));

        /* The kernel answers a frame that does not fit with SIGSEGV, and a second one with death.
         */
        *info = (siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL};
        if (number == SIGSEGV)
            mask |= SIGNAL_BIT(SIGSEGV);
        else
            actions_claim(SIGSEGV);
    }
}
