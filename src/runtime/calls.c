#include "runtime/calls.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>

#include "barrier/mprotect.h"
#include "cycle/collector.h"
#include "cycle/facilities.h"
#include "os/sandbox.h"
#include "os/task.h"
#include "runtime/allocate.h"
#include "runtime/confinement.h"
#include "runtime/fork.h"
#include "runtime/leaks.h"
#include "world/actions.h"
#include "world/delivery.h"
#include "world/held.h"
#include "world/masks.h"

/* Those whose handlers could jump out of a hold, if blocking them can do no harm. libc's setuid
 * waits for other threads, which may wait for this one to take a signal. And a handler of SIGSYS
 * could jump out with the mask. */
static os_sigset signals_to_defer(void)
{
    const os_sigset handled = actions_handled();
    if (!__libc_single_threaded || (handled & SIGNAL_BIT(SIGSYS)))
        return 0;
    return handled & ~(RESERVED_SIGNALS | SIGNAL_BIT(SIGNAL_SETXID));
}

/* With no marker: it would keep the old credentials, or make the kernel refuse. */
static long run_alone(const struct request *request)
{
    const os_sigset deferred = mask_block_more(signals_to_defer());
    if (!__libc_single_threaded) /* libc is about to send it, perhaps to a busy thread */
        actions_claim_once(SIGNAL_SETXID);
    collector_hold(request->self);
    if (request->call.number == SYS_unshare || request->call.number == SYS_setns)
        collector_prepare(request->self); /* a later probe could be a new namespace's pid 1 */
    long result = request_run_unstopped(request);
    collector_release();
    if (deferred)
        os_sigmask(SIG_UNBLOCK, deferred);
    return result;
}

void calls_give_up(struct thread *self, unsigned facilities, const char *reason)
{
    collector_hold(self);
    facilities_lose(facilities, reason);
    collector_release();
}

long calls_leave_in_place(const struct request *request)
{
    if (request->context)
        region_abandon_trap(request->self);
    return CALL_NOT_MADE;
}

/* A call that is newer than the table may check where it is made, or change the thread. */
static long make_unknown(const struct request *request)
{
    return request->context ? calls_leave_in_place(request) : request_run(request);
}

static long make_futex(const struct request *request)
{
    if (LIKELY(!request->self->awaits_libc_fork))
        return request_run(request);
    fork_step_aside(request->self);
    const long result = request_run(request);
    fork_step_back(request->self);
    return result;
}

/* Not in a region, so that no page is protected anew before the kernel has done with the thread. */
static long end_thread(const struct request *request)
{
    if (!request->context) { /* not libc's, so perhaps the last thread, whose status counts */
        collector_hold(request->self);
        collector_release();
    }
    thread_begin_busy(request->self);
    if (os_task_holds_robust_mutex())
        mprotect_lapse();
    return os_perform(&request->call);
}

static long end_process(const struct request *given)
{
    struct request request = *given;
    uintptr_t *status = &request.call.arguments[0];
    if (!request.context)
        *status = (uintptr_t)leaks_finish(request.self, (int)*status);
    return request_run(&request);
}

bool calls_reveal_ignored_signals(struct thread *self, os_sigset inherited)
{
    if (!self || !(actions_hide_ignored() & inherited))
        return false;
    collector_hold(self);
    actions_begin_revealing();
    return true;
}

void calls_hide_ignored_signals(bool were_revealed)
{
    if (!were_revealed)
        return;
    actions_end_revealing();
    collector_release();
}

static long exec(const struct request *request)
{
    if (request->self->tid != os_tid()) /* the child of a vfork that we did not see */
        return request->body(&request->call, request->data);
    const bool were_revealed = calls_reveal_ignored_signals(request->self, ALL_SIGNALS);
    const long result = request_run(request);
    calls_hide_ignored_signals(were_revealed);
    return result;
}

static long dispatch(struct request request)
{
    struct thread *self = request.self;
    const uintptr_t mode = request.call.arguments[1], selector = request.call.arguments[4];
    calls_give_up(self, FACILITY_MPROTECT, "the program uses Syscall User Dispatch");
    os_dispatch_exempt_ours(&request.call);
    held_for_good(selector);
    const long result = request_run(&request);
    if ((int)result == 0) {
        self->own_dispatch.selector = (const volatile char *)selector;
        self->own_dispatch.is_on = mode != PR_SYS_DISPATCH_OFF;
    }
    return result;
}

/* Another process's write to a protected page would fail, and nothing tells us of it. A program
 * that reaches into others' memory, or invites one into its own, is likely to get such writes. */
static long make_among_peers(const struct request *request)
{
    const bool is_own =
        request->call.number != SYS_prctl && (pid_t)request->call.arguments[0] == os_pid();
    if (!is_own && facilities_have(FACILITY_MPROTECT))
        calls_give_up(request->self, FACILITY_MPROTECT, "another process may write to the heap");
    return request_run(request);
}

static long control_process(const struct request *request)
{
    switch ((int)request->call.arguments[0]) {
    case PR_SET_SYSCALL_USER_DISPATCH:
        return dispatch(*request);
    case PR_SET_PTRACER:
        return make_among_peers(request);
    case PR_SET_SECCOMP:
        return confinement_install(request);
    default:
        return request_run(request);
    }
}

static long change_limit(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments + (request->call.number == SYS_prlimit64);
    const int resource = arguments[1] ? (int)arguments[0] : -1;
    const long result = resource == RLIMIT_DATA ? run_alone(request) : request_run(request);
    if ((int)result == 0 && (resource == RLIMIT_DATA || resource == RLIMIT_AS))
        give_back_memory(request->self);
    return result;
}

static long (*const makers[MAKER_COUNT])(const struct request *request) = {
    [MAKER_OF_UNKNOWN] = make_unknown,
    [MAKER_PLAIN] = request_run,
    [MAKER_IN_PLACE] = calls_leave_in_place,
    [MAKER_ALONE] = run_alone,
    [MAKER_OF_SENDING] = calls_send,
    [MAKER_OF_RECEIVING] = calls_receive,
    [MAKER_OF_SPLICING] = calls_splice,
    [MAKER_OF_CONTROL] = calls_control,
    [MAKER_OF_EPOLL] = calls_change_epoll,
    [MAKER_OF_TIMER] = calls_change_timer,
    [MAKER_OF_NOTICE] = calls_ask_for_notice,
    [MAKER_OF_REGISTRATION] = calls_register,
    [MAKER_OF_REQUESTS] = calls_queue_requests,
    [MAKER_OF_MEMORY] = calls_change_memory,
    [MAKER_OF_USERFAULT] = calls_open_userfault,
    [MAKER_OF_LOCKING] = calls_lock_memory,
    [MAKER_OF_ACTION] = calls_change_action,
    [MAKER_OF_MASK] = calls_change_mask,
    [MAKER_OF_PENDING] = calls_list_pending,
    [MAKER_OF_ALTERNATE_STACK] = calls_change_alternate_stack,
    [MAKER_OF_RETURN] = calls_return_from_handler,
    [MAKER_OF_SIGNAL] = calls_send_signal,
    [MAKER_OF_SIGNAL_WAIT] = calls_wait_for_signal,
    [MAKER_OF_FUTEX] = make_futex,
    [MAKER_OF_CLONE] = calls_clone,
    [MAKER_OF_EXEC] = exec,
    [MAKER_OF_THREAD_END] = end_thread,
    [MAKER_OF_PROCESS_END] = end_process,
    [MAKER_OF_LIMIT] = change_limit,
    [MAKER_AMONG_PEERS] = make_among_peers,
    [MAKER_OF_PRCTL] = control_process,
    [MAKER_OF_FILTER] = confinement_install,
};

long calls_make(const struct request *request)
{
    return makers[rule_of(&request->call)->maker](request);
}

long calls_make_unrecorded(const struct request *request)
{
    switch (rule_of(&request->call)->maker) {
    case MAKER_OF_SENDING:
    case MAKER_OF_RECEIVING:
    case MAKER_OF_SPLICING:
    case MAKER_OF_EPOLL:
        return calls_make(request);
    default:
        return request_run(request);
    }
}

static long perform(const struct system_call *call, void *unused)
{
    (void)unused;
    return os_perform(call);
}

/* Our own calls are exempt from the program's dispatch, so one made for it would slip past. */
static bool program_would_trap(const struct thread *self)
{
    return self->own_dispatch.is_on &&
           (!self->own_dispatch.selector || *self->own_dispatch.selector == DISPATCH_TRAP);
}

static long make_in_kernels_terms(struct request request, uintptr_t origin)
{
    request.call.number = (int)request.call.number; /* the kernel ignores the upper half */
    request.wait_mask = call_wait_mask(&request.call);
    if (!request.body_is_foreign && UNLIKELY(sandbox_minds_origin(&request.call, origin)))
        return calls_leave_in_place(&request);
    return calls_make(&request);
}

long calls_make_trapped(struct thread *self, const struct system_call *call, ucontext_t *context)
{
    return make_in_kernels_terms((struct request){.self = self,
                                                  .call = *call,
                                                  .body = signal_perform_trapped,
                                                  .data = context,
                                                  .context = context},
                                 context_instruction_pointer(context));
}

long calls_make_raw(struct thread *self, const struct system_call *call, void *function,
                    region_body foreign_body)
{
    if (UNLIKELY(program_would_trap(self)))
        return CALL_NOT_MADE;
    return make_in_kernels_terms((struct request){.self = self,
                                                  .call = *call,
                                                  .body = foreign_body ? foreign_body : perform,
                                                  .data = function,
                                                  .body_is_foreign = foreign_body},
                                 (uintptr_t)function);
}
