/* The BSD and System V ways to set an action. libc's own would go round our sigaction. */
#include "interpose.h"

static _Atomic os_sigset interrupting; /* as siginterrupt asked */

static bool is_signal(int number)
{
    return number >= 1 && number <= LAST_SIGNAL;
}

static sighandler_t install(int number, sighandler_t handler, unsigned flags, os_sigset mask)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags, .sa_mask = {{mask}}};
    struct sigaction previous;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    return sigaction(number, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    os_sigset bit = is_signal(number) ? SIGNAL_BIT(number) : 0;
    return install(number, handler, interrupting & bit ? 0 : SA_RESTART, bit);
}
ALIAS(bsd_signal, signal);
ALIAS(ssignal, signal);

EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return install(number, handler, SA_RESETHAND | SA_NODEFER, 0);
}
ALIAS(__sysv_signal, sysv_signal);

EXPORT int siginterrupt(int number, int interrupt)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0)
        return -1;
    if (interrupt)
        interrupting |= SIGNAL_BIT(number);
    else
        interrupting &= ~SIGNAL_BIT(number);
    action.sa_flags = interrupt ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return sigaction(number, &action, NULL);
}

EXPORT int sigignore(int number)
{
    return install(number, SIG_IGN, 0, 0) == SIG_ERR ? -1 : 0;
}

/* Returns whether the signal was blocked before, or -1. */
static int change_one(int how, int number)
{
    sigset_t set = {0}, previous;
    if (sigaddset(&set, number) != 0 || sigprocmask(how, &set, &previous) != 0)
        return -1;
    return sigismember(&previous, number);
}

EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
    struct sigaction previous;
    if (sigaction(number, NULL, &previous) != 0 ||
        (handler != SIG_HOLD && install(number, handler, 0, 0) == SIG_ERR))
        return SIG_ERR;
    int was_blocked = change_one(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, number);
    return was_blocked < 0 ? SIG_ERR : was_blocked ? SIG_HOLD : previous.sa_handler;
}
