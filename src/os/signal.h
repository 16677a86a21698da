/* The kernel's view of signals: masks, actions and sending.
 * Any thread or signal handler may call these. */
#ifndef GLEANER_OS_SIGNAL_H
#define GLEANER_OS_SIGNAL_H

#include <signal.h>
#include <ucontext.h>

#include "arch/context.h"

#define SIGNAL_BIT(number) ((os_sigset)1 << ((number)-1))
#define ALL_SIGNALS (~(os_sigset)0)
#define PEEK_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))

enum {
    SIGNAL_CANCEL = 32, /* glibc keeps these two for itself */
    SIGNAL_SETXID = 33,
    LAST_SIGNAL = 64,
    OS_SA_RESTORER = 0x04000000,
};
#define OS_SS_AUTODISARM INT32_MIN

struct os_action {
    union {
        os_handler handler;
        sighandler_t disposition;
    };
    unsigned long flags;
    void (*restorer)(void);
    os_sigset mask;
};

static inline bool os_action_has_handler(const struct os_action *action)
{
    return action->disposition != SIG_DFL && action->disposition != SIG_IGN;
}

/* An action that runs `handler` on the alternate stack, and returns without being trapped. */
struct os_action os_action_for(os_handler handler, unsigned long flags, os_sigset mask);
bool os_action_was_ours(const struct os_action *action);
long os_sigaction(int number, const struct os_action *action, struct os_action *previous);

/* Returns the previous mask. */
os_sigset os_sigmask(int how, os_sigset set);

long os_signal_thread(pid_t tid, const siginfo_t *info);

/* The collector's own way to reach a thread. Programs cannot block, catch or wait for glibc's
 * signals through libc. It must have been claimed (signals/actions.h) before it is sent. */
enum { SIGNAL_HANDSHAKE = SIGNAL_SETXID };
void os_interrupt_thread(pid_t tid);

#endif
