/* The ways to fork. */
#include "process.h"

#include <sched.h>
#include <stdarg.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "interpose.h"

#include "arch/exports/twice.h"
#include "glibc/streams.h"
#include "process/fork.h"
#include "signals/actions.h"
#include "start/startup.h"
#include "threads/sharers.h"

typedef void (*fork_handler)(void);
EXPORT int register_atfork(fork_handler prepare, fork_handler parent, fork_handler child,
                           void *module) __asm__("__register_atfork");

static THREAD_LOCAL bool parent_is_to_end; /* in daemon, whose _exit no wrapper sees */

static void pass(enum fork_stage stage)
{
    struct thread *self = stage == FORK_PREPARE ? library_enter() : current_thread;
    if (self)
        fork_pass(self, stage);
}

/* With threads, fork goes on to lock the list of streams, whose holder often allocates. Taking it
 * first spares that holder the wait for us to step aside. */
static void prepare_fork(void)
{
    const bool has_threads = !__libc_single_threaded && library_enter();
    if (has_threads)
        actions_claim(SIGNAL_HANDSHAKE);
    libc_lock_streams();
    pass(FORK_PREPARE);
    if (has_threads)
        fork_begin_awaiting_libc(current_thread);
}

static void resume_parent(void)
{
    if (fork_awaits_libc())
        fork_end_awaiting_libc();
    pass(FORK_PARENT);
    libc_unlock_streams();
    if (parent_is_to_end)
        process_end_abruptly(0);
}

static void start_child(void)
{
    pass(FORK_CHILD);
    libc_reset_streams_lock();
}

/* Ours come first, and so run innermost: the others may allocate. */
int register_atfork(fork_handler prepare, fork_handler parent, fork_handler child, void *module)
{
    static atomic_bool registered;
    __typeof__(&register_atfork) next = NEXT_ADDRESS("__register_atfork");
    if (!atomic_exchange(&registered, true))
        next(prepare_fork, resume_parent, start_child, NULL);
    return prepare || parent || child ? next(prepare, parent, child, module) : 0;
}

void process_watch_forks(void)
{
    register_atfork(NULL, NULL, NULL, NULL);
}

EXPORT int daemon(int keeps_directory, int keeps_descriptors)
{
    parent_is_to_end = true;
    const int result = NEXT(daemon)(keeps_directory, keeps_descriptors);
    parent_is_to_end = false;
    return result;
}

EXPORT pid_t _Fork(void)
{
    pass(FORK_PREPARE);
    pid_t child = NEXT(_Fork)();
    pass(child == 0 ? FORK_CHILD : FORK_PARENT);
    return child;
}

static void lend(enum fork_stage stage)
{
    struct thread *self = stage == FORK_PREPARE ? library_enter() : current_thread;
    if (self)
        fork_lend(self, stage);
}

void vfork_prepare(void)
{
    lend(FORK_PREPARE);
}

pid_t vfork_finish(long result)
{
    lend(result == 0 ? FORK_CHILD : FORK_PARENT);
    return (pid_t)with_errno(result);
}

struct clone_start {
    void (*pass)(enum fork_stage stage);
    int (*routine)(void *);
    void *argument;
};

static int run_clone(void *data)
{
    const struct clone_start *start = data;
    start->pass(FORK_CHILD);
    return start->routine(start->argument);
}

EXPORT int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...)
{
    va_list rest;
    va_start(rest, argument);
    pid_t *parent_tid = va_arg(rest, pid_t *);
    void *tls = va_arg(rest, void *);
    pid_t *child_tid = va_arg(rest, pid_t *);
    va_end(rest);

    struct thread *self = library_enter();
    const bool is_sharer = self && (flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM;
    if (is_sharer || !self || !routine || (flags & CLONE_SETTLS)) {
        if (is_sharer)
            fork_expect_sharer(self);
        int child = NEXT(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);
        if (is_sharer)
            sharers_meet(child);
        return child;
    }

    struct clone_start start = {flags & CLONE_VM ? lend : pass, routine, argument};
    start.pass(FORK_PREPARE);
    int child = NEXT(clone)(run_clone, stack, flags, &start, parent_tid, tls, child_tid);
    start.pass(FORK_PARENT);
    return child;
}
