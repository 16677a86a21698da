/* How the marker reaches every thread, and how each answers. */
#ifndef GLEANER_THREADS_HANDSHAKE_H
#define GLEANER_THREADS_HANDSHAKE_H

#include "threads/thread.h"

/* For one marker at a time, which holds no lock. */

/* Returns true once every thread has been in a safe region, or false after `timeout`. Whatever a
 * thread was busy with has then ended, and it follows trap_want before it runs on. */
bool threads_handshake(uint64_t timeout);

/* The same, but the threads stay there until threads_resume. On failure they have been resumed.
 * The timeout runs from when a thread first has to wait: at once, if the cycle `is_awaited`. */
bool threads_stop(uint64_t timeout, bool is_awaited);

/* When the last threads_stop first kept a thread waiting; or now, if it has not. */
uint64_t threads_stopped_at(void);

void threads_resume(void);

/* After that: waits until the threads that it stopped have got a little further. Returns false if
 * one that was between two calls has not, after `timeout`. */
bool threads_let_run(uint64_t timeout);

/* While they are stopped: whether one may be between two calls, if only under a handler. */
bool threads_stopped_mid_stride(void);

/* With the list's lock, and between handshakes: keeps one thread in its region, if it is in one.
 * From then on it has THREAD_DORMANT until it leaves or takes a signal. */
bool handshake_hold(struct thread *thread);
void handshake_let_go(struct thread *thread, bool is_dormant);

/* Whether a thread that is in a call may yet be between two calls, under a handler. */
bool handshake_any_handler_mid_stride(void);

/* For assertions, by any thread. */
bool threads_are_stopped(void);

/* The rest are for the thread that `self` names, and for its signal handlers. */

/* For one that is registering, with the list's lock: it joins a handshake in progress. */
void handshake_admit(struct thread *self);

/* The two ends of a region. The second waits while the world is stopped. */
void handshake_become_safe(struct thread *self);
void handshake_become_running(struct thread *self);

/* As any signal comes, and again before its handler returns. */
void handshake_note_signal(struct thread *self);

/* For the handler of a handshake that has found the thread between two calls. */
void handshake_answer_mid_stride(struct thread *self);

/* Around a handler of the program's that has found it so. */
void handshake_note_handler_mid_stride(bool begins);

/* Makes the thread take the handshake's signal as soon as it has that unblocked. */
void handshake_queue_own_signal(void);

/* In the child of a fork. `self` may be NULL. */
void handshake_reset(struct thread *self);

#endif
