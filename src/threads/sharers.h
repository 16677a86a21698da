/* Tasks that share a thread's memory and its TLS, and so find that thread's record: the child of a
 * vfork, and a task that clone has made with no TLS of its own. No handshake can reach one. During
 * a vfork the parent stays busy, and while one of the other kind lives no cycle starts. */
#ifndef GLEANER_THREADS_SHARERS_H
#define GLEANER_THREADS_SHARERS_H

#include "os/task.h"
#include "threads/thread.h"

/* For the thread that calls clone: before the call, with cycles suspended, and then with what it
 * returned. */
void sharers_expect(void);
void sharers_meet(pid_t tid);

/* For a thread that is about to start a cycle, at the gate. */
bool sharers_have_left(void);

/* Around a vfork. Each returns how many children borrow the record while it is called. */
unsigned sharers_lend(struct thread *self);
unsigned sharers_take_back(struct thread *self);

/* For any task or signal handler. The first is about those that clone has made. */
bool sharers_exist(void);

static inline bool sharers_may_use(const struct thread *record)
{
    return record->lent || sharers_exist();
}

/* Whether the calling task is not the thread whose record it has found. */
static inline bool sharers_include_caller(const struct thread *record)
{
    return UNLIKELY(sharers_may_use(record)) && record->tid != os_tid();
}

/* In the child of a fork. */
void sharers_forget(void);

#endif
