/* The marker's side of reaching every thread. For one marker at a time, which holds no lock. */
#ifndef GLEANER_WORLD_HANDSHAKE_H
#define GLEANER_WORLD_HANDSHAKE_H

#include "world/thread.h"

/* Returns true once every thread has been in a safe region, or false after `timeout`. Whatever a
 * thread was busy with has then ended, and it follows world.trap_wanted before it runs on. */
bool world_handshake(uint64_t timeout);

/* The same, but the threads stay there until world_resume. On failure they have been resumed.
 * The timeout runs from when a thread first has to wait: at once, if the cycle `is_awaited`. */
bool world_stop(uint64_t timeout, bool is_awaited);

/* When the last world_stop first kept a thread waiting; or now, if it has not. */
uint64_t world_stopped_at(void);

void world_resume(void);

/* After that: waits, but not for long, until the threads that it held have got a little further. */
void world_let_run(void);

/* Sends the handshake's signal, which must be claimed, and asks nothing. For any thread. */
void handshake_signal(pid_t tid);

/* For a thread that is registering, with the list's lock: it joins a handshake in progress. */
void handshake_admit(struct thread *thread);

/* In the child of a fork. */
void handshake_reset(void);

#endif
