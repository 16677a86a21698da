#include "runtime/fork.h"

#include "barrier/mprotect.h"
#include "cycle/collector.h"
#include "cycle/errand.h"
#include "heap/large.h"
#include "heap/spans.h"
#include "heap/units.h"
#include "leak/capture.h"
#include "mark/grey.h"
#include "os/sandbox.h"
#include "os/task.h"
#include "runtime/leaks.h"
#include "runtime/startup.h"
#include "runtime/strangers.h"
#include "world/actions.h"
#include "world/faults.h"
#include "world/handshake.h"
#include "world/held.h"
#include "world/mappings.h"
#include "world/masks.h"
#include "world/region.h"
#include "world/world.h"

static bool unwiped = true;
const volatile bool *fork_witness = &unwiped;
static pid_t known_pid;
static bool had_other_threads; /* under all the locks */

/* The thread that awaits libc with all the locks, or 0; and how many are about to signal it. */
static _Atomic pid_t forker;
static _Atomic uint32_t prodders;

static void prod_forker(void)
{
    static _Atomic uint64_t last_prod;
    const uint64_t now = os_now();
    if (now - last_prod < MILLISECOND)
        return;
    last_prod = now;
    prodders++;
    const pid_t tid = forker;
    if (tid)
        handshake_signal(tid);
    prodders--;
}

static void set_witness(void)
{
    known_pid = os_pid();
    *(volatile bool *)fork_witness = true;
}

static void arm_witness(void)
{
    static struct table page = {.capacity = PAGE_BYTES};
    if (fork_witness != &unwiped || !table_grow(&page, page.capacity) ||
        os_syscall(SYS_madvise, page.base, page.capacity, MADV_WIPEONFORK) != 0)
        return;
    *(bool *)page.base = true;
    fork_witness = page.base;
}

void fork_init(void)
{
    set_witness();
    arm_witness();
    lock_on_waiting_for_fork(prod_forker);
}

bool fork_check_witness(void)
{
    if (fork_witness == &unwiped && os_pid() != known_pid)
        unwiped = false;
    else
        arm_witness();
    return !fork_went_unseen();
}

/* In the order in which they nest. The barrier's is not among them: a fault needs it. */
static void pass_locks(enum fork_stage stage)
{
    collector_at_fork(stage);
    capture_at_fork(stage);
    lock_at_fork(&threads_lock, stage);
    lock_at_fork(&mappings_lock, stage);
    held_at_fork(stage);
    spans_at_fork(stage);
    large_at_fork(stage);
    units_at_fork(stage);
    grey_at_fork(stage);
    actions_at_fork(stage); /* a signal takes it, whatever the thread holds */
}

static void become_child(struct thread *self)
{
    sandbox_reset();
    barrier_reset();
    handshake_reset();
    errand_reset();
    faults_reset();
    forker = 0;
    prodders = 0;
    pass_locks(FORK_CHILD);
    if (self) {
        self->awaits_libc_fork = false;
        thread_become_only(self);
    }
    strangers_forget();
    set_witness();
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
    pass_locks(FORK_PREPARE);
    had_other_threads = runtime_may_hunt_leaks() && others_are_alive(self);
}

void fork_begin_awaiting_libc(struct thread *self)
{
    self->awaits_libc_fork = true;
    forker = self->tid;
}

/* A signal that came late would cut some other call short. */
void fork_end_awaiting_libc(struct thread *self)
{
    self->awaits_libc_fork = false;
    forker = 0;
    for (uint32_t count; (count = prodders);)
        os_wait(&prodders, count, 20 * MICROSECOND);
}

void fork_step_aside(struct thread *self)
{
    fork_end_awaiting_libc(self);
    pass_locks(FORK_PARENT);
    thread_end_busy(self);
}

void fork_step_back(struct thread *self)
{
    thread_begin_busy(self);
    take_locks(self);
    fork_begin_awaiting_libc(self);
}

void fork_pass(struct thread *self, enum fork_stage stage)
{
    if (stage == FORK_PREPARE) {
        if (!self->forking) {
            self->blocked_for_fork = become_undisturbed(self);
            take_locks(self);
        }
        self->forking++;
        return;
    }
    if (stage == FORK_CHILD)
        become_child(self);
    if (--self->forking)
        return;
    if (stage == FORK_PARENT)
        pass_locks(stage);
    else
        leaks_note_fork(had_other_threads);
    const os_sigset blocked = self->blocked_for_fork;
    thread_end_busy(self);
    if (stage == FORK_CHILD)
        collector_start_serving(self);
    os_sigmask(SIG_UNBLOCK, blocked);
}

void fork_lend(struct thread *self, enum fork_stage stage)
{
    if (stage == FORK_PREPARE) {
        if (!self->lent) {
            self->blocked_for_loan = become_undisturbed(self);
            if (world.trap_wanted)
                mprotect_lapse();
            if (self->trap_on)
                region_lift_trap(self);
        }
        self->lent++;
    } else if (stage == FORK_CHILD) {
        if (self->lent == 1) {
            actions_reveal_ignored();
            os_sigmask(SIG_UNBLOCK, self->blocked_for_loan);
        }
    } else if (--self->lent == 0) {
        const os_sigset blocked = self->blocked_for_loan;
        thread_end_busy(self);
        os_sigmask(SIG_UNBLOCK, blocked);
    }
}

void fork_catch_up(void)
{
    os_sigset mask = os_sigmask(SIG_BLOCK, mask_of_silence());
    if (fork_went_unseen()) {
        become_child(current_thread);
        leaks_note_fork(true);
    }
    os_sigmask(SIG_SETMASK, mask);
}
