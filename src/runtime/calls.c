#include "runtime/calls.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>

#include "barrier/mprotect.h"
#include "cycle/collector.h"
#include "cycle/facilities.h"
#include "os/peek.h"
#include "os/task.h"
#include "runtime/confinement.h"
#include "runtime/leaks.h"
#include "runtime/signals.h"
#include "world/actions.h"
#include "world/delivery.h"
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
    const os_sigset deferred = signals_to_defer();
    const os_sigset blocked = os_sigmask(SIG_BLOCK, deferred);
    collector_hold(request->self);
    if (request->call.number == SYS_unshare || request->call.number == SYS_setns)
        collector_prepare(request->self); /* a later probe could be a new namespace's pid 1 */
    long result = request_run_unstopped(request);
    collector_release();
    os_sigmask(SIG_UNBLOCK, deferred & ~blocked);
    return result;
}

void calls_give_up(struct thread *self, unsigned facilities, const char *reason)
{
    collector_hold(self);
    facilities_lose(facilities, reason);
    collector_release();
}

/* For a call whose effect on the thread would not outlast a handler, or that we cannot follow. */
static long leave_in_place(const struct request *request)
{
    if (request->context) {
        mprotect_lapse();
        region_lift_trap(request->self);
    }
    return CALL_NOT_MADE;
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

static long end_process(struct request request)
{
    uintptr_t *status = &request.call.arguments[0];
    if (!request.context)
        *status = (uintptr_t)leaks_finish(request.self, (int)*status);
    return request_run(&request);
}

/* The new program inherits the mask, hidden signals included. */
static long exec_body(const struct system_call *call, void *data)
{
    const struct request *request = data;
    const os_sigset hidden = request->self->hidden;
    if (request->context) {
        os_sigset mask = *context_mask(request->context) | hidden;
        return os_perform_unmasked(call, &mask, &(os_sigset){handler_mask});
    }
    os_sigmask(SIG_BLOCK, hidden);
    long result = request->body(call, request->data);
    os_sigmask(SIG_UNBLOCK, hidden);
    return result;
}

static long exec(const struct request *request)
{
    if (request->self->tid != os_tid()) /* the child of a vfork that we did not see */
        return request->body(&request->call, request->data);
    const bool reveals = actions_hide_ignored();
    if (reveals) {
        collector_hold(request->self);
        actions_reveal_ignored();
    }
    long result = region_run(request->self, &request->call, NULL, exec_body, (void *)request);
    if (reveals) {
        actions_reroute();
        collector_release();
    }
    return result;
}

static long dispatch(struct request request)
{
    calls_give_up(request.self, FACILITY_MPROTECT, "the program uses Syscall User Dispatch");
    os_dispatch_exempt_ours(&request.call);
    return request_run(&request);
}

static long control_process(const struct request *request)
{
    switch ((int)request->call.arguments[0]) {
    case PR_SET_SYSCALL_USER_DISPATCH:
        return dispatch(*request);
    case PR_SET_SECCOMP:
        return confinement_install(request);
    default:
        return request_run(request);
    }
}

static bool limits_data(const struct system_call *call)
{
    const uintptr_t *arguments = call->arguments + (call->number == SYS_prlimit64);
    return (int)arguments[0] == RLIMIT_DATA && arguments[1];
}

long calls_make(const struct request *request)
{
    switch (request->call.number) {
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_mq_timedsend:
    case SYS_msgsnd:
        return calls_send(request);
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_mq_timedreceive:
    case SYS_msgrcv:
        return calls_receive(request);
    case SYS_epoll_ctl:
    case SYS_timer_create:
    case SYS_timer_delete:
    case SYS_mq_notify:
        return calls_await_events(request);
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_madvise:
        return calls_change_memory(request);
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigpending:
    case SYS_rt_sigreturn:
    case SYS_rt_sigqueueinfo:
    case SYS_rt_tgsigqueueinfo:
    case SYS_sigaltstack:
        return calls_change_signals(request);
    case SYS_rt_sigtimedwait:
        return signals_wait(request);
    case SYS_fork:
    case SYS_vfork:
    case SYS_clone:
    case SYS_clone3: {
        long result = calls_clone(request);
        return result == CALL_NOT_MADE && request->self->trap_on ? leave_in_place(request) : result;
    }
    case SYS_execve:
    case SYS_execveat:
        return exec(request);
    case SYS_exit:
        return end_thread(request);
    case SYS_exit_group:
        return end_process(*request);
    case SYS_arch_prctl:
    case SYS_pkey_alloc:
    case SYS_shmat:
        return leave_in_place(request);
    case SYS_setuid:
    case SYS_setgid:
    case SYS_setreuid:
    case SYS_setregid:
    case SYS_setresuid:
    case SYS_setresgid:
    case SYS_setgroups:
    case SYS_capset:
    case SYS_unshare:
    case SYS_setns:
        return run_alone(request);
    case SYS_userfaultfd: /* a mapping can be registered with only one */
        calls_give_up(request->self, FACILITY_WATCH, "");
        return request_run(request);
    case SYS_seccomp:
        return confinement_install(request);
    case SYS_setrlimit:
    case SYS_prlimit64:
        return limits_data(&request->call) ? run_alone(request) : request_run(request);
    case SYS_prctl:
        return control_process(request);
    case SYS_io_setup:
    case SYS_io_submit:
    case SYS_io_uring_setup:
    case SYS_io_uring_enter:
    case SYS_io_uring_register:
        return calls_queue_requests(request);
    default:
        return request_run(request);
    }
}

static const os_sigset *wait_mask_of(const struct system_call *call)
{
    uintptr_t mask = 0;
    switch (call->number) {
    case SYS_rt_sigsuspend:
        return (const os_sigset *)call->arguments[0];
    case SYS_ppoll:
        return (const os_sigset *)call->arguments[3];
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return (const os_sigset *)call->arguments[4];
    case SYS_pselect6: /* a pointer to the mask's address and size */
        return call->arguments[5] && signals_copy(&mask, call->arguments[5], sizeof mask)
                   ? (const os_sigset *)mask
                   : NULL;
    default:
        return NULL;
    }
}

static long perform(const struct system_call *call, void *unused)
{
    (void)unused;
    return os_perform(call);
}

long calls_make_raw(struct thread *self, const struct system_call *call, ucontext_t *context)
{
    return calls_make(&(struct request){.self = self,
                                        .call = *call,
                                        .wait_mask = wait_mask_of(call),
                                        .body = context ? signal_perform_trapped : perform,
                                        .data = context,
                                        .context = context});
}
