#include "os/lock.h"

#include <linux/futex.h>

#include "os/clock.h"
#include "os/signal.h"
#include "os/syscall.h"

static THREAD_LOCAL volatile uint32_t ranks_held; /* a bit for each; in the checking build alone */

/* The thread that awaits libc with all the locks, or 0; and how many are about to signal it. */
static _Atomic pid_t forker;
static _Atomic uint32_t prodders;

void lock_check_order(const struct lock *lock, uint32_t holder)
{
    ASSERT(lock->rank == RANK_NONE || ranks_held >> lock->rank <= (holder == LOCK_FORKER));
}

void lock_note_held(const struct lock *lock, bool is_held)
{
    if (lock->rank != RANK_NONE)
        ranks_held = is_held ? ranks_held | 1U << lock->rank : ranks_held & ~(1U << lock->rank);
}

bool lock_is_held(const struct lock *lock)
{
    return lock->holder && (ranks_held >> lock->rank & 1);
}

bool lock_none_is_held(void)
{
    return !ranks_held;
}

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
        os_interrupt_thread(tid);
    prodders--;
}

void lock_begin_prodding(pid_t tid)
{
    forker = tid;
}

/* A signal that came late would cut some other call short. */
void lock_end_prodding(void)
{
    forker = 0;
    for (uint32_t count; (count = prodders);)
        os_wait(&prodders, count, 20 * MICROSECOND);
}

void lock_forget_prodding(void)
{
    forker = 0;
    prodders = 0;
}

/* Never for good, since seccomp may forbid the waking. But thousands of sleepers that each looked
 * often would keep the holder from running. */
static void sleep_while_held(struct lock *lock, uint32_t holder)
{
    const uint32_t others = atomic_fetch_add(&lock->sleepers, 1);
    const uint32_t wakings = lock->wakings;
    lock->is_waking = false;
    if (lock->holder)
        os_wait(&lock->wakings, wakings, (others + (holder == LOCK_FORKER ? 1 : 10)) * MILLISECOND);
    lock->is_waking = false;
    atomic_fetch_sub(&lock->sleepers, 1);
    if (lock->holder == LOCK_FORKER)
        prod_forker();
}

/* If many wait, the holder has probably lost its processor, and needs one that would be spinning.
 */
void lock_acquire_contended(struct lock *lock, uint32_t holder)
{
    enum { MOST_SPINNERS = 8 };
    atomic_fetch_add(&lock->waiters, 1);
    do {
        uint32_t other = atomic_load(&lock->holder);
        if (other && (lock->waiters > MOST_SPINNERS || !os_spin(&lock->holder, other)))
            sleep_while_held(lock, other);
    } while (!lock_try(lock, holder));
    atomic_fetch_sub(&lock->waiters, 1);
}

/* One at a time: it will take the lock and wake the next, or sleep on a holder that will. */
void lock_wake_one(struct lock *lock)
{
    if (atomic_exchange(&lock->is_waking, true))
        return;
    lock->wakings++;
    os_syscall(SYS_futex, &lock->wakings, FUTEX_WAKE_PRIVATE, 1);
}

void lock_acquire_politely(struct lock *lock)
{
    uint32_t waiters = atomic_load(&lock->waiters);
    for (int i = 0; waiters && i < 8 && !os_spin(&lock->waiters, waiters); i++)
        continue;
    lock_acquire(lock);
}

void lock_reset(struct lock *lock)
{
    lock->is_waking = false;
    lock->sleepers = 0;
    lock->waiters = 0;
    lock->holder = 0;
    if (CHECKING)
        lock_note_held(lock, false);
}

void lock_at_fork(struct lock *lock, enum fork_stage stage)
{
    if (stage == FORK_PREPARE)
        lock_acquire_as(lock, LOCK_FORKER);
    else if (stage == FORK_PARENT)
        lock_release(lock);
    else
        lock_reset(lock);
}
