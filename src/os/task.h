/* Kernel threads: asking after the program's, and starting one that glibc does not know of. */
#ifndef GLEANER_OS_TASK_H
#define GLEANER_OS_TASK_H

#include <sched.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "base/range.h"

pid_t os_pid(void);
pid_t os_tid(void);
pid_t os_tid_of(pthread_t thread); /* or 0, if it has ended */

/* False once a thread of this process will never run or touch memory again. */
bool os_task_is_alive(pid_t tid);

/* For the main thread of a new process, which os_task_is_alive might otherwise take for dead. */
void os_task_show_alive(void);

/* Whether the kernel would write to a robust mutex if the calling thread ended now. */
bool os_task_holds_robust_mutex(void);

/* A thread that leaves glibc's idea of the process alone: starting it takes no lock and allocates
 * nothing. It has zeroed THREAD_LOCALs of this library but no others, not even errno, and starts
 * with every signal blocked. */
#define TASK_FLAGS                                                                       \
    (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_UNTRACED | \
     CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)

struct task {
    _Atomic uint32_t running; /* the kernel clears this when the thread ends */
    pid_t tid;
};

/* `memory`, of task_memory_size, is for its stack and TLS. Fails while the previous thread runs. */
size_t task_memory_size(void);
bool task_start(struct task *task, struct range memory, void (*body)(void *data), void *data);
void task_wait(struct task *task);

/* Waits further, until the kernel no longer counts the thread as part of the process. */
void task_wait_until_gone(struct task *task);

/* For the body. With an empty table of its own, what it opens is invisible to the program. Its
 * standard error is the program's descriptor `error_descriptor`, unless that is -1. */
void task_take_own_descriptors(int error_descriptor);
bool task_has_own_descriptors(void);

/* For a body that has outlived the program's threads, since the last one's status is the process's.
 * It takes a status as wait gives it, and returns if that is 0. */
void task_end_process(int status);

/* For last words: opens the program's standard error again, if the calling thread gave it up. */
void task_borrow_standard_error(void);

#endif
