#include "os/lock.h"

#include <emmintrin.h>
#include <limits.h>
#include <linux/futex.h>
#include <time.h>

/* Not through the vDSO, which on some machines makes the call itself and would be trapped. */
uint64_t os_now(void)
{
    struct timespec now = {0};
    os_syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

void os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds)
{
    struct timespec timeout = {(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    os_syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected,
               nanoseconds == FOREVER ? NULL : &timeout);
}

void os_wake_all(_Atomic uint32_t *word)
{
    os_syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void os_sleep(uint64_t nanoseconds)
{
    static _Atomic uint32_t never_woken;
    os_wait(&never_woken, 0, nanoseconds);
}

bool os_spin(_Atomic uint32_t *word, uint32_t expected)
{
    enum { SPINS = 400 };
    for (int i = 0; i < SPINS; i++) {
        if (atomic_load(word) != expected)
            return true;
        _mm_pause();
    }
    return false;
}

static void (*prod_forker)(void);

void lock_on_waiting_for_fork(void (*prod)(void))
{
    prod_forker = prod;
}

/* Never for good, since seccomp may forbid the waking. */
static void sleep_while_held(struct lock *lock, uint32_t holder)
{
    atomic_fetch_add(&lock->sleepers, 1);
    os_wait(&lock->holder, holder, holder == LOCK_FORKER ? MILLISECOND : 10 * MILLISECOND);
    atomic_fetch_sub(&lock->sleepers, 1);
    if (lock->holder == LOCK_FORKER && prod_forker)
        prod_forker();
}

void lock_acquire_contended(struct lock *lock, uint32_t holder)
{
    atomic_fetch_add(&lock->waiters, 1);
    do {
        uint32_t other = atomic_load(&lock->holder);
        if (other && !os_spin(&lock->holder, other))
            sleep_while_held(lock, other);
    } while (!lock_try(lock, holder));
    atomic_fetch_sub(&lock->waiters, 1);
}

void lock_wake_one(struct lock *lock)
{
    os_syscall(SYS_futex, &lock->holder, FUTEX_WAKE_PRIVATE, 1);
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
    *lock = (struct lock){0};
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
