/* Pointers that the program has entrusted to the kernel and may get back: epoll data, signal
 * values, and messages in pipes and local sockets. They are roots, as are pages that the kernel has
 * yet to read. Any task that shares our memory may call these, and any signal handler. */
#ifndef GLEANER_ROOTS_ENTRUSTED_H
#define GLEANER_ROOTS_ENTRUSTED_H

#include <signal.h>
#include <sys/types.h>

#include "base/range.h"
#include "os/lock.h"

/* The kernel keeps one word for a timer or an epoll entry, until it is given another or 0. The
 * second returns the one that it had. */
void entrusted_to_timer(int timer, uintptr_t word);
uintptr_t entrusted_to_epoll(int epoll, int descriptor, bool is_new, uintptr_t word);

/* For the marker: lets go of the epoll entries that ended when their descriptor was closed.
 * `tid` is one of the program's threads. */
void entrusted_review(pid_t tid);

/* Makes the next review ask about every entry. It may then miss one that is being added, and so
 * this is for a cycle that reclaims nothing. */
void entrusted_doubt_all(void);

/* For a request that the kernel completes in its own time, unseen: its address stays a root. */
void entrusted_for_good(uintptr_t word);

/* A message is kept until it is received, or until MESSAGES_KEPT newer ones are unaccounted for:
 * it may have gone to another process, or have been read where no wrapper sees it. */
enum { MESSAGES_KEPT = 65536 };
void entrusted_send(uintptr_t pointer);
void entrusted_receive(uintptr_t pointer);
void entrusted_receive_signal(const siginfo_t *info);
bool entrusted_any_messages(void);

/* For the last leak check: nobody will read them now. */
void entrusted_forget_messages(void);

/* For bytes that the kernel reads after the call has returned. Nothing tells when it has done, so
 * they are kept until LENT_BYTES_KEPT of others have followed: more than its queues take. */
#define LENT_BYTES_KEPT (32 * MIB)
void entrusted_lend(struct range bytes);

/* For the marker. Returns false if a pointer was ever lost for want of memory. */
bool entrusted_visit(range_visitor visit, void *data);

void entrusted_at_fork(enum fork_stage stage);

#endif
