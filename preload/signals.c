/* The program's signal actions and alternate stacks, and the signals that it sends. Its masks need
 * no wrapper: they are real, or else the trap sees them change. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "interpose.h"

#include "collector/collector.h"
#include "os/task.h"
#include "roots/entrusted.h"
#include "signals/actions.h"
#include "start/startup.h"

static struct os_action to_kernel(const struct sigaction *action)
{
    return (struct os_action){.disposition = action->sa_handler,
                              .flags = (unsigned)action->sa_flags,
                              .restorer = action->sa_restorer,
                              .mask = action->sa_mask.__val[0]};
}

static struct sigaction to_libc(struct os_action action)
{
    return (struct sigaction){.sa_handler = action.disposition,
                              .sa_flags = (int)action.flags,
                              .sa_restorer = action.restorer,
                              .sa_mask = {{action.mask}}};
}

typedef int (*action_setter)(int number, const struct sigaction *action,
                             struct sigaction *previous);

/* Another library's function goes on to libc's, and may chain to the handler that it finds. So the
 * kernel has the program's own action meanwhile. */
static int exchange_through(action_setter next, struct thread *self, int number,
                            const struct sigaction *action, struct sigaction *previous)
{
    collector_suspend(self);
    actions_unroute(number);
    const int result = next(number, action, previous);
    actions_reroute();
    collector_resume();
    return result;
}

static int exchange(action_setter next, int number, const struct sigaction *action,
                    struct sigaction *previous)
{
    struct thread *self = library_enter();
    if (!self || self->lent || number == SIGNAL_CANCEL || number == SIGNAL_SETXID) {
        int result = next(number, action, previous);
        if (result == 0 && previous)
            *previous = to_libc(actions_translate(number, to_kernel(previous)));
        return result;
    }
    if (is_neighbours(next))
        return exchange_through(next, self, number, action, previous);
    struct os_action wanted = {0}, old;
    if (action) {
        wanted = to_kernel(action);
        wanted.flags |= OS_SA_RESTORER;
        wanted.restorer = NULL;
    }
    long result = actions_exchange(number, action ? &wanted : NULL, &old);
    if (result == 0 && previous)
        *previous = to_libc(old);
    return (int)with_errno(result);
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    return exchange(NEXT(sigaction), number, action, previous);
}

EXPORT int inner_sigaction(int number, const struct sigaction *action,
                           struct sigaction *previous) __asm__("__sigaction");

int inner_sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    return exchange(NEXT_ADDRESS("__sigaction"), number, action, previous);
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    return (int)forward_raw(NEXT(sigaltstack), SYSTEM_CALL(SYS_sigaltstack, stack, previous));
}

EXPORT int sigwait(const sigset_t *set, int *number)
{
    const int saved_errno = errno;
    siginfo_t info;
    int result;
    while ((result = sigwaitinfo(set, &info)) < 0 && errno == EINTR)
        continue;
    const int error = result < 0 ? errno : 0;
    if (!error)
        *number = result;
    errno = saved_errno;
    return error;
}

/* libc's own takes a value, where the system call takes an address. */
EXPORT int sigqueue(pid_t process, int number, union sigval value)
{
    entrusted_send((uintptr_t)value.sival_ptr);
    return (int)forward(NEXT(sigqueue), SYSTEM_CALL(SYS_kill, process, number, value.sival_ptr),
                        NULL);
}

EXPORT int pthread_sigqueue(pthread_t thread, int number, union sigval value)
{
    if (!signal_is_withholdable(number)) {
        entrusted_send((uintptr_t)value.sival_ptr);
        return NEXT(pthread_sigqueue)(thread, number, value);
    }
    siginfo_t info = {.si_signo = number, .si_code = SI_QUEUE};
    info.si_pid = getpid();
    info.si_uid = getuid();
    info.si_value = value;
    const pid_t tid = os_tid_of(thread);
    if (!tid)
        return ESRCH;
    return forward_numbered(SYSTEM_CALL(SYS_rt_tgsigqueueinfo, info.si_pid, tid, number, &info))
               ? errno
               : 0;
}

/* libc keeps the value of a timer that starts threads, and frees when it deletes one. For any
 * other, a timer_t is the kernel's number. */
EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    if (event && event->sigev_notify == SIGEV_THREAD)
        return NEXT(timer_create)(clock, event, timer);
    return (int)forward(NEXT(timer_create), SYSTEM_CALL(SYS_timer_create, clock, event, timer),
                        NULL);
}

EXPORT int timer_delete(timer_t timer)
{
    if ((intptr_t)timer < 0)
        return NEXT(timer_delete)(timer);
    return (int)forward(NEXT(timer_delete), SYSTEM_CALL(SYS_timer_delete, timer), NULL);
}
TWO_VERSIONS(timer_create, "GLIBC_2.3.3", "GLIBC_2.34");
TWO_VERSIONS(timer_delete, "GLIBC_2.3.3", "GLIBC_2.34");
