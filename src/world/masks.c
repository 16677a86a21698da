#include "world/masks.h"

#include "world/world.h"

void mask_adopt(struct thread *self, os_sigset *mask)
{
    self->hidden = self->trap_on ? *mask & RESERVED_SIGNALS : 0;
    *mask &= ~self->hidden;
}

/* A signal may be deferred at any step, and then reads the program's mask from the real one and
 * `hidden`. So each bit enters the one before it leaves the other. */
void mask_follow_trap(struct thread *self)
{
    if (self->handling) {
        *self->resume_mask |= self->hidden;
        mask_adopt(self, self->resume_mask);
    } else if (self->trap_on) {
        self->hidden |= os_sigmask(SIG_BLOCK, 0) & RESERVED_SIGNALS;
        if (self->hidden)
            os_sigmask(SIG_UNBLOCK, self->hidden);
    } else if (self->hidden) {
        os_sigmask(SIG_BLOCK, self->hidden);
        self->hidden = 0;
    }
}

static void change_hidden(struct thread *self, int how)
{
    if (LIKELY(!self->hidden) || self->handling)
        return;
    thread_begin_busy(self);
    os_sigmask(how, self->hidden);
    thread_end_busy(self);
}

void mask_reveal_for_call(struct thread *self)
{
    change_hidden(self, SIG_BLOCK);
}

void mask_hide_after_call(struct thread *self)
{
    change_hidden(self, SIG_UNBLOCK);
}

bool mask_apply(os_sigset *mask, int how, os_sigset set)
{
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return false;
    *mask = how == SIG_BLOCK ? *mask | set : how == SIG_UNBLOCK ? *mask & ~set : set;
    return true;
}

os_sigset mask_block_more(os_sigset signals)
{
    return signals ? signals & ~os_sigmask(SIG_BLOCK, signals) : 0;
}

static bool stack_is_in_heap(void)
{
    return heap_contains((uintptr_t)__builtin_frame_address(0));
}

os_sigset mask_of_silence(void)
{
    return stack_is_in_heap() ? ~SIGNAL_BIT(SIGSEGV) : ALL_SIGNALS;
}

void mask_release_withheld(struct thread *self)
{
    if (LIKELY(!self->roots.withheld.places))
        return;
    if (self->handling) {
        if (stack_is_in_heap())
            world.hooks.lapse();
        os_sigmask(SIG_SETMASK, ALL_SIGNALS);
    }
    withheld_give_back(&self->roots.withheld, ALL_SIGNALS);
}
