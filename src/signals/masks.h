/* A thread's signal mask.
 *
 * The kernel kills a process that faults, or is trapped, while it blocks the signal for that. So
 * while a thread's trap is on, SIGSEGV and SIGSYS are *hidden*: the program believes them blocked,
 * and they are not. The trap shows us every change to the mask, which keeps that belief true. At
 * all other times, and for the length of each system call, the kernel has the program's own mask.
 *
 * Our own code never changes those two bits except through this file. To keep other signals away it
 * blocks and unblocks them, since a handshake may outdate a whole mask that it had saved.
 *
 * These are for the thread whose `masks` they are given, and for its signal handlers. */
#ifndef GLEANER_SIGNALS_MASKS_H
#define GLEANER_SIGNALS_MASKS_H

#include "signals/withheld.h"

#define RESERVED_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGSYS))

struct masks {
    volatile unsigned handling; /* the depth of our own signal handlers */
    os_sigset *resume;          /* while that is not 0: the mask that the thread goes on with */
    bool is_hiding;
    volatile os_sigset hidden;
    os_sigset forgotten;
    volatile os_sigset admitted; /* unblocked for a moment: see threads/faults.h */
    struct withheld withheld;
};

/* What the program believes of a mask that the kernel has for the thread. */
static inline os_sigset mask_as_believed(const struct masks *masks, os_sigset real)
{
    return real | masks->hidden | masks->admitted;
}

/* Takes `*mask` as what the program now blocks, and leaves in it what the kernel is to block. */
void mask_adopt(struct masks *masks, os_sigset *mask);

/* For a busy thread whose trap has just been turned on or off. Inside a handler of ours, this
 * changes the mask that the handler returns to. */
void mask_set_hiding(struct masks *masks, bool is_hiding);

/* Leaves the hidden signals unblocked, for a thread that libc has block every signal and that is
 * about to set its whole mask unseen. The second hides them again, if one has come before that. The
 * third is for the handshake that shows it to have done so. */
void mask_forget_hidden(struct masks *masks);
void mask_recall_hidden(struct masks *masks, os_sigset interrupted);
void mask_note_restored(struct masks *masks);

/* Notes which signals the thread has unblocked for faults of ours; 0 ends that. */
void mask_note_admitted(struct masks *masks, os_sigset admitted);

/* The first and last steps of a handler of ours, which returns to `*resume`. The first tells
 * whether it is the outermost. The second gives the withheld signals back, unless the thread is
 * busy. */
bool mask_begin_handling(struct masks *masks, os_sigset *resume);
void mask_end_handling(struct masks *masks, bool is_busy);

/* For a thread that cancellation has taken out of our handlers. */
void mask_abandon_handling(struct masks *masks);

/* Around a handler of the program's, which may never return and may turn the trap on or off. Our
 * handlers count as ended meanwhile, and the mask that waits for them is the program's own.
 * `interrupted` is the mask in the signal's frame, and `*during` the one for the handler. */
struct suspended_handling {
    unsigned depth;
    os_sigset *waiting;
};

struct suspended_handling mask_suspend_handling(struct masks *masks, os_sigset *interrupted,
                                                os_sigset *during);
void mask_leave_handling(struct masks *masks);
void mask_resume_handling(struct masks *masks, struct suspended_handling suspended);

/* In the child of a fork, which has no signal pending. */
void mask_reset(struct masks *masks);

/* The mask that `how` and `set` make of `mask`. Returns false if `how` is none of the three. */
bool mask_apply(os_sigset *mask, int how, os_sigset set);

/* Blocks signals, and returns those that the caller is to unblock again. */
os_sigset mask_block_more(os_sigset signals);

/* All that can be blocked here. A stack in the heap may be protected, and needs SIGSEGV. */
os_sigset mask_of_silence(void);

/* Gives the thread's withheld signals back to the kernel. Inside a handler of ours it blocks every
 * signal, so that they arrive, or stay pending, once that has returned. */
void mask_release_withheld(struct masks *masks);

#endif
