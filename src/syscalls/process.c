/* The calls that change what the process is, or end it. */
#include <sys/prctl.h>

#include "barrier/facilities.h"
#include "collector/collector.h"
#include "os/syscall.h"
#include "os/task.h"
#include "process/checks.h"
#include "roots/entrusted.h"
#include "signals/actions.h"
#include "syscalls/handlers.h"

static THREAD_LOCAL struct {
    pid_t tid; /* of the thread if it has dispatch on; the child of a fork does not inherit that */
    const volatile char *selector;
} own_dispatch;

/* Not in a region, so that no page is protected anew before the kernel has done with the thread. */
long calls_end_thread(const struct request *request)
{
    if (!request->context) { /* not libc's, so perhaps the last thread, whose status counts */
        collector_suspend(request->self);
        collector_resume();
    }
    thread_begin_busy(request->self);
    if (os_task_holds_robust_mutex())
        barrier_lapse();
    return os_perform(&request->call);
}

long calls_end_process(const struct request *request)
{
    struct request changed = *request;
    uintptr_t *status = &changed.call.arguments[0];
    if (!request->context)
        *status = (uintptr_t)checks_finish(request->self, (int)*status);
    return request_run(&changed);
}

bool calls_reveal_ignored_signals(struct thread *self, os_sigset inherited)
{
    if (!self || !(actions_hide_ignored() & inherited))
        return false;
    collector_suspend(self);
    actions_begin_revealing();
    return true;
}

void calls_hide_ignored_signals(bool were_revealed)
{
    if (!were_revealed)
        return;
    actions_end_revealing();
    collector_resume();
}

long calls_exec(const struct request *request)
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
    entrusted_for_good(selector);
    const long result = request_run(&request);
    if ((int)result == 0) {
        own_dispatch.selector = (const volatile char *)selector;
        own_dispatch.tid = mode == PR_SYS_DISPATCH_OFF ? 0 : self->tid;
    }
    return result;
}

/* Another process's write to a protected page would fail, and nothing tells us of it. A program
 * that reaches into others' memory, or invites one into its own, is likely to get such writes. */
long calls_make_among_peers(const struct request *request)
{
    const bool is_own =
        request->call.number != SYS_prctl && (pid_t)request->call.arguments[0] == os_pid();
    if (!is_own && facilities_have(FACILITY_MPROTECT))
        calls_give_up(request->self, FACILITY_MPROTECT, "another process may write to the heap");
    return request_run(request);
}

long calls_control_process(const struct request *request)
{
    switch ((int)request->call.arguments[0]) {
    case PR_SET_SYSCALL_USER_DISPATCH:
        return dispatch(*request);
    case PR_SET_PTRACER:
        return calls_make_among_peers(request);
    case PR_SET_SECCOMP:
        return calls_install_filter(request);
    default:
        return request_run(request);
    }
}

bool calls_would_be_dispatched(void)
{
    return own_dispatch.tid == current_thread->tid &&
           (!own_dispatch.selector || *own_dispatch.selector == DISPATCH_TRAP);
}
