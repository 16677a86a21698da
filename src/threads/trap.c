#include "threads/trap.h"

#include "barrier/facilities.h"
#include "os/sandbox.h"
#include "signals/actions.h"

static atomic_bool wanted;

void trap_want(bool is_wanted)
{
    if (is_wanted)
        actions_claim(SIGSYS);
    wanted = is_wanted;
}

bool trap_is_wanted(void)
{
    return wanted;
}

static void note_state(struct thread *self, bool is_on)
{
    ASSERT(self == current_thread && thread_is_shielded());
    self->trap.is_on = is_on;
    mask_set_hiding(&self->masks, is_on);
}

void trap_lift(struct thread *self)
{
    thread_begin_busy(self);
    self->trap.is_stuck = !os_dispatch_off();
    trap_select(self, self->trap.selector);
    note_state(self, false);
    thread_end_busy(self);
}

void trap_abandon(struct thread *self)
{
    thread_begin_busy(self);
    barrier_lapse();
    trap_lift(self);
    thread_end_busy(self);
}

static void give_up(const char *reason)
{
    facilities_lose(FACILITY_MPROTECT, reason);
    barrier_lapse();
}

/* A filter that came after the cycle's start, or binds another thread than its starter, may kill
 * for the call. */
static void turn_on(struct thread *self)
{
    if (sandbox_finds_unseen_filter()) {
        give_up("a thread has a seccomp filter that could not be read");
        return;
    }
    if (!self->masks.handling)
        thread_install_signal_stack(self, NULL);
    note_state(self, os_dispatch_on(&self->trap.selector));
    if (!self->trap.is_on)
        give_up("a thread could not turn Syscall User Dispatch on");
}

void trap_follow(struct thread *self)
{
    if (LIKELY(self->trap.is_on == wanted))
        return;
    thread_begin_busy(self);
    if (wanted)
        turn_on(self);
    else
        trap_lift(self);
    thread_end_busy(self);
}

void trap_reset(struct thread *self)
{
    wanted = false;
    if (self)
        note_state(self, false);
}
