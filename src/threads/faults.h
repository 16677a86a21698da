/* Lets a thread survive the faults of arch/peek.h, whatever the program blocks. Unblocking a signal
 * also takes one that was sent and is pending, which is withheld and given back afterwards.
 * For a thread of ours, a busy one, or a handler of ours. */
#ifndef GLEANER_THREADS_FAULTS_H
#define GLEANER_THREADS_FAULTS_H

#include "arch/context.h"

/* These nest. The first returns what the second takes. */
os_sigset faults_admit(void);
void faults_shut_out(os_sigset admitted);

/* For the signal handler of a thread of ours, which the kernel may pick for any that was sent. */
void faults_withhold(const siginfo_t *info);

/* Whether a signal that we would take is waiting for the program. */
bool faults_are_pending(void);

/* Changes whenever a thread of ours gives signals back. A look for them may have missed those. */
uint32_t faults_count_returns(void);

/* In the child of a fork. */
void faults_reset(void);

#endif
