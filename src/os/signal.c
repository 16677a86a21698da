#include "os/signal.h"

#include "arch/entry.h"
#include "os/syscall.h"

struct os_action os_action_for(os_handler handler, unsigned long flags, os_sigset mask)
{
    return (struct os_action){.handler = handler,
                              .flags = flags | SA_SIGINFO | SA_ONSTACK | OS_SA_RESTORER,
                              .restorer = os_sigreturn,
                              .mask = mask};
}

bool os_action_was_ours(const struct os_action *action)
{
    return action->restorer == os_sigreturn;
}

long os_sigaction(int number, const struct os_action *action, struct os_action *previous)
{
    return os_syscall(SYS_rt_sigaction, number, action, previous, sizeof(os_sigset));
}

os_sigset os_sigmask(int how, os_sigset set)
{
    os_sigset previous = 0;
    os_syscall(SYS_rt_sigprocmask, how, &set, &previous, sizeof set);
    return previous;
}

long os_signal_thread(pid_t tid, const siginfo_t *info)
{
    return os_syscall(SYS_rt_tgsigqueueinfo, os_syscall(SYS_getpid), tid, info->si_signo, info);
}

/* Dressed as a timer's, which exec discards. Any other would kill the new program, if it was sent
 * during an exec that no wrapper or trap saw. */
void os_interrupt_thread(pid_t tid)
{
    os_signal_thread(tid, &(siginfo_t){.si_signo = SIGNAL_HANDSHAKE, .si_code = SI_TIMER});
}
