/* Keeps the program from blocking or swallowing the signal by which libgc stops its threads. */
#include <signal.h>

#include "libgc.h"
#include "registry.h"

/* libgc's own masks stay as they are: its markers block every signal. */
static const sigset_t *without_suspension(const sigset_t *set, sigset_t *copy)
{
    if (!set || standing == STANDING_INSIDE)
        return set;
    *copy = *set;
    sigdelset(copy, GC_get_suspend_signal());
    return copy;
}

#define HARMLESS(set) without_suspension(set, &(sigset_t){0})

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return NEXT(pthread_sigmask)(how, how == SIG_UNBLOCK ? set : HARMLESS(set), old);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return NEXT(sigprocmask)(how, how == SIG_UNBLOCK ? set : HARMLESS(set), old);
}

EXPORT int sigwait(const sigset_t *set, int *signal)
{
    return NEXT(sigwait)(HARMLESS(set), signal);
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *information)
{
    return NEXT(sigwaitinfo)(HARMLESS(set), information);
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *information, const struct timespec *timeout)
{
    return NEXT(sigtimedwait)(HARMLESS(set), information, timeout);
}

/* dlsym is not safe in a signal handler, and these two are. */
static __attribute__((constructor)) void look_up_early(void)
{
    pthread_sigmask(SIG_BLOCK, NULL, NULL);
    sigprocmask(SIG_BLOCK, NULL, NULL);
}
