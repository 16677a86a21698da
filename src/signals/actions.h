/* The program's signal actions. The kernel is given one entry point for all of its handlers, and
 * for the signals that the collector has claimed, whatever the program asks for.
 * Any thread or signal handler may call these. */
#ifndef GLEANER_SIGNALS_ACTIONS_H
#define GLEANER_SIGNALS_ACTIONS_H

#include "os/lock.h"
#include "os/signal.h"

/* The mask of our own handlers, which may touch a protected page but make no trapped call. It
 * leaves out what the program has always ignored by default: the kernel drops such a signal only
 * if it is not blocked, and would otherwise wake another thread with EINTR. */
extern _Atomic os_sigset handler_mask;

/* For start-up: names the entry point. */
void actions_init(os_handler entry);

/* For a seccomp filter that forbids what putting a signal off takes. Handlers then run at once. */
void actions_stop_deferring(void);
bool actions_can_be_deferred(void);

/* rt_sigaction as the program sees it. Either pointer may be NULL. Returns 0 or -errno. */
long actions_exchange(int number, const struct os_action *action, struct os_action *previous);

/* What the program has asked for, without the means to change it: for the child of a vfork. */
struct os_action actions_translate(int number, struct os_action real);

/* The signals for which the program has set a handler, as far as we have seen. */
os_sigset actions_handled(void);

/* Takes a signal for good, or takes it back from a handler that was set behind our back. */
void actions_claim(int number);
bool actions_are_claimed(int number);

static inline void actions_claim_once(int number)
{
    if (!actions_are_claimed(number))
        actions_claim(number);
}

#define LIBC_SIGNALS (SIGNAL_BIT(SIGNAL_CANCEL) | SIGNAL_BIT(SIGNAL_SETXID))

/* The signals that end a process by default, and that a handler can take, less libc's own two. */
#define FATAL_SIGNALS                                                                          \
    (~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGSTOP) | \
       SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU) | SIGNAL_BIT(SIGURG) |  \
       SIGNAL_BIT(SIGWINCH) | LIBC_SIGNALS))

/* From now on these of them reach the entry point even while their action is the default. */
void actions_watch_signals(os_sigset fatal);

/* Puts every handler that was set behind our back behind the entry point. */
void actions_reroute(void);

/* Whether that has ever found one of the program's, which may be running unknown to us. */
bool actions_have_been_bypassed(void);

/* Gives the kernel the program's own action, until actions_reroute. No cycle may run meanwhile. */
void actions_unroute(int number);

/* The signals that the program ignores and that we have claimed, or may yet. An exec would reset
 * those to the default. */
os_sigset actions_hide_ignored(void);

/* Makes the kernel ignore those too: for good in the child of a vfork, and otherwise for as long as
 * any thread is between the other two. No page may be protected meanwhile. */
void actions_reveal_ignored(void);
void actions_begin_revealing(void);
void actions_end_revealing(void);

/* The program's action for a signal that has arrived, which uses up a one-shot handler. For
 * the entry point only. */
struct os_action actions_take(int number);

/* Whether a call that the signal interrupts goes on afterwards. For the entry point only. */
bool actions_restart_calls(int number);

void actions_at_fork(enum fork_stage stage);

#endif
