#include "signals/masks.h"

#include "barrier/barrier.h"
#include "heap/heap.h"
#include "os/assert.h"

static bool stack_is_in_heap(void)
{
    return heap_contains((uintptr_t)__builtin_frame_address(0));
}

void mask_adopt(struct masks *masks, os_sigset *mask)
{
    ASSERT(mask);
    masks->hidden = masks->is_hiding ? *mask & RESERVED_SIGNALS : 0;
    *mask &= ~masks->hidden;
}

/* A signal may be deferred at any step, and then reads the program's mask from the real one and
 * `hidden`. So each bit enters the one before it leaves the other. */
void mask_set_hiding(struct masks *masks, bool is_hiding)
{
    masks->is_hiding = is_hiding;
    if (masks->handling) {
        *masks->resume |= masks->hidden;
        mask_adopt(masks, masks->resume);
    } else if (masks->is_hiding) {
        masks->hidden |= os_sigmask(SIG_BLOCK, 0) & RESERVED_SIGNALS;
        if (masks->hidden)
            os_sigmask(SIG_UNBLOCK, masks->hidden);
    } else if (masks->hidden) {
        os_sigmask(SIG_BLOCK, masks->hidden);
        masks->hidden = 0;
    }
}

void mask_forget_hidden(struct masks *masks)
{
    masks->forgotten = masks->hidden;
    masks->hidden = 0;
}

/* The child of a vfork shares the record, and the same signal may have come to its parent. */
void mask_recall_hidden(struct masks *masks, os_sigset interrupted)
{
    if (interrupted & SIGNAL_BIT(SIGNAL_HANDSHAKE))
        masks->hidden |= masks->forgotten;
}

void mask_note_restored(struct masks *masks)
{
    masks->forgotten = 0;
}

void mask_note_admitted(struct masks *masks, os_sigset admitted)
{
    ASSERT(!(admitted & ~PEEK_SIGNALS));
    if (!masks->handling) /* or the context keeps the program's mask */
        masks->admitted = admitted;
}

bool mask_begin_handling(struct masks *masks, os_sigset *resume)
{
    const bool is_outermost = ++masks->handling == 1;
    if (is_outermost)
        masks->resume = resume;
    return is_outermost;
}

void mask_end_handling(struct masks *masks, bool is_busy)
{
    ASSERT(masks->handling);
    if (--masks->handling || is_busy || LIKELY(!masks->withheld.places))
        return;
    masks->handling++;
    mask_release_withheld(masks);
    masks->handling--;
}

void mask_abandon_handling(struct masks *masks)
{
    masks->handling = 0;
}

struct suspended_handling mask_suspend_handling(struct masks *masks, os_sigset *interrupted,
                                                os_sigset *during)
{
    ASSERT(masks->handling);
    const struct suspended_handling suspended = {masks->handling,
                                                 masks->handling > 1 ? masks->resume : interrupted};
    *suspended.waiting |= masks->hidden;
    masks->resume = during;
    mask_adopt(masks, during);
    return suspended;
}

void mask_leave_handling(struct masks *masks)
{
    masks->handling = 1;
    mask_end_handling(masks, false);
}

/* The waiting mask lies in a frame, whose page may be protected if it is in the heap. */
void mask_resume_handling(struct masks *masks, struct suspended_handling suspended)
{
    masks->handling = suspended.depth;
    masks->resume = suspended.waiting;
    if (stack_is_in_heap())
        os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGSEGV));
    mask_adopt(masks, suspended.waiting);
}

void mask_reset(struct masks *masks)
{
    masks->withheld.places = 0;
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

os_sigset mask_of_silence(void)
{
    return stack_is_in_heap() ? ~SIGNAL_BIT(SIGSEGV) : ALL_SIGNALS;
}

void mask_release_withheld(struct masks *masks)
{
    if (LIKELY(!masks->withheld.places))
        return;
    if (masks->handling) {
        if (stack_is_in_heap())
            barrier_lapse();
        os_sigmask(SIG_SETMASK, ALL_SIGNALS);
    }
    withheld_give_back(&masks->withheld, ALL_SIGNALS);
}
