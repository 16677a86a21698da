#include "gc/locks.h"

#include "gc/settings.h"
#include "os/clock.h"
#include "threads/region.h"

enum { FREE, TAKEN, CONTENDED };

static _Atomic uint32_t allocation_lock; /* a futex */
static THREAD_LOCAL bool is_mine;

static struct lock records = LOCK_OF(RANK_GUEST);

static bool take_if_free(void)
{
    return atomic_compare_exchange_strong(&allocation_lock, &(uint32_t){FREE}, TAKEN);
}

/* If that fails, the holder will wake the caller. */
static bool take_or_queue(void)
{
    return atomic_exchange(&allocation_lock, CONTENDED) == FREE;
}

void allocation_lock_acquire(struct thread *self)
{
    if (UNLIKELY(is_mine))
        gc_fail("the program takes libgc's allocation lock, which it holds already");
    if (UNLIKELY(!take_if_free()) && !(os_spin(&allocation_lock, TAKEN) && take_if_free()))
        while (!take_or_queue())
            region_wait(self, &allocation_lock, CONTENDED, FOREVER);
    is_mine = true;
}

bool allocation_lock_try_for(uint64_t nanoseconds)
{
    ASSERT(!is_mine);
    is_mine = take_if_free() || take_or_queue();
    if (!is_mine) {
        if (!os_spin(&allocation_lock, CONTENDED))
            os_wait(&allocation_lock, CONTENDED, nanoseconds);
        is_mine = take_or_queue();
    }
    return is_mine;
}

void allocation_lock_release(void)
{
    is_mine = false;
    if (UNLIKELY(atomic_exchange(&allocation_lock, FREE) == CONTENDED))
        os_wake_all(&allocation_lock);
}

bool allocation_lock_is_mine(void)
{
    return is_mine;
}

void records_lock(struct thread *self)
{
    if (self) {
        thread_begin_busy(self);
        lock_acquire(&records);
    } else {
        lock_acquire_politely(&records);
    }
}

void records_unlock(struct thread *self)
{
    lock_release(&records);
    if (self)
        thread_end_busy(self);
}

bool records_are_locked(void)
{
    return lock_is_held(&records);
}

void locks_at_fork(enum fork_stage stage)
{
    lock_at_fork(&records, stage);
    if (stage == FORK_CHILD)
        allocation_lock = is_mine ? TAKEN : FREE;
}
