/* The program's signal actions, masks and alternate stacks, and the values that it queues. */
#include "runtime/signals.h"

#include <pthread.h>
#include <time.h>

#include "interpose.h"
#include "world/actions.h"
#include "world/masks.h"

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

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    const struct thread *self = runtime_enter();
    if (!self || self->lent || number == SIGNAL_CANCEL || number == SIGNAL_SETXID) {
        int result = NEXT(sigaction)(number, action, previous);
        if (result == 0 && previous)
            *previous = to_libc(actions_translate(number, to_kernel(previous)));
        return result;
    }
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
ALIAS(__sigaction, sigaction);

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    struct thread *self = runtime_enter_alone();
    if (!self)
        return NEXT(pthread_sigmask)(how, set, previous);
    /* That is libunwind. Signals wait for a busy thread anyway, and putting the mask back would
     * unblock libc's own, on which the thread behind timer_create depends. */
    if (self->busy && options.leaks)
        return 0;
    const os_sigset change = set ? set->__val[0] & ~LIBC_SIGNALS : 0;
    return (int)-signals_exchange_mask(self, how, set ? &change : NULL,
                                       previous ? previous->__val : NULL);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    return (int)with_errno(-pthread_sigmask(how, set, previous));
}

EXPORT int sigpending(sigset_t *set)
{
    return (int)forward_raw(SYSTEM_CALL(SYS_rt_sigpending, set, sizeof(os_sigset)));
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    return (int)forward_raw(SYSTEM_CALL(SYS_sigaltstack, stack, previous));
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

static void hold_value(union sigval value)
{
    struct thread *self = runtime_enter_alone();
    if (self)
        signals_hold_value(self, value);
}

EXPORT int sigqueue(pid_t process, int number, union sigval value)
{
    hold_value(value);
    return NEXT(sigqueue)(process, number, value);
}

EXPORT int pthread_sigqueue(pthread_t thread, int number, union sigval value)
{
    hold_value(value);
    return NEXT(pthread_sigqueue)(thread, number, value);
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
