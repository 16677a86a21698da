/* SIGSEGV, SIGBUS and SIGSYS that were sent, and reached us only because we had them unblocked for
 * faults and traps of our own. Each waits here for a moment, and then goes back to the kernel as it
 * came. Any thread or signal handler may call these. */
#ifndef GLEANER_SIGNALS_WITHHELD_H
#define GLEANER_SIGNALS_WITHHELD_H

#include <stdatomic.h>

#include "os/signal.h"

#define WITHHOLDABLE_SIGNALS (PEEK_SIGNALS | SIGNAL_BIT(SIGSYS))

static inline bool signal_is_withholdable(int number)
{
    return number >= 1 && number <= LAST_SIGNAL && (SIGNAL_BIT(number) & WITHHOLDABLE_SIGNALS);
}

/* As in the kernel, each signal can be pending once for the thread and once for the process. */
struct withheld {
    _Atomic unsigned places; /* a bit for each that is in use */
    siginfo_t info[2 * 3];
};

void withheld_add(struct withheld *withheld, const siginfo_t *info);
os_sigset withheld_signals(const struct withheld *withheld);

/* Makes those of `wanted` pending again. One that is not blocked arrives at once. */
void withheld_give_back(struct withheld *withheld, os_sigset wanted);

/* The same for one that was not put aside. */
void signal_send_again(const siginfo_t *info);

/* A queued signal does not say whether it is for a thread or for the process, unless it has this.
 */
void signal_stamp_for_thread(siginfo_t *info);

#endif
