/* Tasks that the program has made with clone to share its memory, but that have no TLS of their
 * own. No handshake can reach one, so no cycle starts while one lives. */
#ifndef GLEANER_RUNTIME_STRANGERS_H
#define GLEANER_RUNTIME_STRANGERS_H

#include "world/thread.h"

/* For the thread that makes one: before the call, and then with what it returned. */
void strangers_expect(struct thread *self);
void strangers_meet(pid_t tid);

/* For a thread that is about to start a cycle, with the collector's lock. */
bool strangers_have_left(void);

/* In the child of a fork. */
void strangers_forget(void);

#endif
