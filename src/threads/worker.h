/* The collector's own threads: the marker, those that help it, and those that run errands. libc
 * does not know of them (os/task.h). Each struct worker is for one starter at a time. */
#ifndef GLEANER_THREADS_WORKER_H
#define GLEANER_THREADS_WORKER_H

#include "base/compiler.h"
#include "containers/arena.h"
#include "os/task.h"

/* Ready when zero. */
struct worker {
    struct task task;
    struct table memory;
    void (*prepare)(void); /* if the owner sets it, the thread runs it before its starter goes on */
    void (*body)(void);
    int descriptors;
    _Atomic uint32_t is_starting; /* a futex */
};

extern THREAD_LOCAL bool is_worker_thread;

/* `descriptors` is one of these, or one of the program's, which the thread gets as the standard
 * error of a table of its own. */
enum { WORKER_SHARES_DESCRIPTORS = -2, WORKER_WITHOUT_DESCRIPTORS = -1 };

/* Fails while the previous thread runs, and when the kernel refuses. */
bool worker_start(struct worker *worker, void (*body)(void), int descriptors);

static inline bool worker_is_running(const struct worker *worker)
{
    return worker->task.running;
}

/* The second waits further, until the kernel no longer counts the thread as part of the process. */
void worker_wait(struct worker *worker);
void worker_wait_until_gone(struct worker *worker);

/* In the child of a fork. */
void worker_forget(struct worker *worker);

#endif
