#include "process/fork.h"

#include "barrier/barrier.h"
#include "binding/binding.h"
#include "collector/collector.h"
#include "containers/arena.h"
#include "gc/life.h"
#include "leaks/added_roots.h"
#include "leaks/quarantine.h"
#include "mark/grey.h"
#include "os/sandbox.h"
#include "process/checks.h"
#include "process/ending.h"
#include "profile/samples.h"
#include "roots/roots.h"
#include "roots/stacks.h"
#include "signals/actions.h"
#include "sites/capture.h"
#include "spans/spans.h"
#include "threads/faults.h"
#include "threads/handshake.h"
#include "threads/sharers.h"
#include "threads/trap.h"
#include "threads/witness.h"

/* The calling thread's part in a fork or a vfork. */
static THREAD_LOCAL struct {
    unsigned depth;   /* of its preparations */
    bool awaits_libc; /* it has prepared for a fork, which libc has yet to make or to end */
    os_sigset blocked_for_fork, blocked_for_loan;
} own;

static bool had_other_threads; /* under all the locks */

/* In the order of os/ranks.h. The barrier's is not among them, since a fault needs it. */
static void pass_locks(enum fork_stage stage)
{
    collector_at_fork(stage);
    if (SERVES_LIBGC)
        gc_at_fork(stage);
    binding_at_fork(stage);
    capture_at_fork(stage);
    quarantine_at_fork(stage);
    added_roots_at_fork(stage);
    stacks_at_fork(stage);
    threads_at_fork(stage);
    roots_at_fork(stage);
    spans_at_fork(stage);
    samples_at_fork(stage);
    grey_at_fork(stage);
    actions_at_fork(stage);
}

static void become_child(struct thread *self)
{
    own.awaits_libc = false;
    sandbox_reset();
    arena_reset();
    barrier_reset();
    handshake_reset(self);
    faults_reset();
    lock_forget_prodding();
    pass_locks(FORK_CHILD);
    if (self)
        thread_become_only(self);
    trap_reset(self);
    sharers_forget();
    witness_reset();
    ending_reset();
}

/* Blocked, a signal stays with the process that it was sent to. */
static os_sigset become_undisturbed(struct thread *self)
{
    const os_sigset blocked =
        mask_block_more(handler_mask & ~(RESERVED_SIGNALS | SIGNAL_BIT(SIGNAL_HANDSHAKE)));
    thread_begin_busy(self);
    return blocked;
}

static bool others_are_alive(const struct thread *self)
{
    FOR_EACH_THREAD (thread)
        if (thread != self && os_task_is_alive(thread->tid))
            return true;
    return false;
}

static void take_locks(const struct thread *self)
{
    ASSERT(self->busy);
    pass_locks(FORK_PREPARE);
    had_other_threads = checks_are_possible() && others_are_alive(self);
}

void fork_begin_awaiting_libc(struct thread *self)
{
    ASSERT(own.depth && self->busy);
    own.awaits_libc = true;
    lock_begin_prodding(self->tid);
}

void fork_end_awaiting_libc(void)
{
    own.awaits_libc = false;
    lock_end_prodding();
}

bool fork_awaits_libc(void)
{
    return own.awaits_libc;
}

bool fork_is_prepared(void)
{
    return own.depth;
}

void fork_step_aside(struct thread *self)
{
    ASSERT(own.awaits_libc && self->busy);
    fork_end_awaiting_libc();
    pass_locks(FORK_PARENT);
    thread_end_busy(self);
}

void fork_step_back(struct thread *self)
{
    ASSERT(!own.awaits_libc && own.depth);
    thread_begin_busy(self);
    take_locks(self);
    fork_begin_awaiting_libc(self);
}

void fork_pass(struct thread *self, enum fork_stage stage)
{
    ASSERT(self == current_thread);
    ASSERT(stage == FORK_PREPARE || own.depth);
    if (stage == FORK_PREPARE) {
        if (!own.depth) {
            own.blocked_for_fork = become_undisturbed(self);
            take_locks(self);
        }
        own.depth++;
        return;
    }
    if (stage == FORK_CHILD)
        become_child(self);
    if (--own.depth)
        return;
    if (stage == FORK_PARENT)
        pass_locks(stage);
    else
        checks_note_fork(had_other_threads);
    const os_sigset blocked = own.blocked_for_fork;
    thread_end_busy(self);
    if (stage == FORK_CHILD)
        collector_start_serving(self);
    os_sigmask(SIG_UNBLOCK, blocked);
}

void fork_lend(struct thread *self, enum fork_stage stage)
{
    if (stage == FORK_PREPARE) {
        if (!self->lent) {
            own.blocked_for_loan = become_undisturbed(self);
            if (trap_is_wanted())
                barrier_lapse();
            if (self->trap.is_on)
                trap_lift(self);
        }
        sharers_lend(self);
    } else if (stage == FORK_CHILD) {
        if (self->lent == 1) {
            actions_reveal_ignored();
            os_sigmask(SIG_UNBLOCK, own.blocked_for_loan);
        }
    } else if (sharers_take_back(self) == 1) {
        const os_sigset blocked = own.blocked_for_loan;
        thread_end_busy(self);
        os_sigmask(SIG_UNBLOCK, blocked);
    }
}

void fork_catch_up(void)
{
    os_sigset mask = os_sigmask(SIG_BLOCK, mask_of_silence());
    if (witness_saw_fork()) {
        become_child(current_thread);
        checks_note_fork(true);
    }
    os_sigmask(SIG_SETMASK, mask);
}

void fork_expect_sharer(struct thread *self)
{
    collector_suspend(self);
    sharers_expect();
    collector_resume();
}
