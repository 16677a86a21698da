/* Time, futexes and a small lock. Any thread may call these. A signal handler may take a lock
 * only if no thread can be interrupted by that handler while it holds the lock. */
#ifndef GLEANER_OS_LOCK_H
#define GLEANER_OS_LOCK_H

#include <stdatomic.h>
#include <stdint.h>

#include "os/syscall.h"

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)
#define FOREVER UINT64_MAX

/* Monotonic nanoseconds. */
uint64_t os_now(void);

/* Sleeps while `*word` is `expected`, for at most `nanoseconds`. It may return early. */
void os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds);
void os_wake_all(_Atomic uint32_t *word);
void os_sleep(uint64_t nanoseconds);

/* Spins for a few microseconds while `*word` is `expected`. Returns whether it changed. */
bool os_spin(_Atomic uint32_t *word, uint32_t expected);

/* Unlocked when zero. */
struct lock {
    _Atomic uint32_t holder;
    _Atomic uint32_t waiters; /* spinning or asleep */
    _Atomic uint32_t sleepers;
};

enum { LOCK_FORKER = INT32_MAX - 1, LOCK_ANYONE };

void lock_acquire_contended(struct lock *lock, uint32_t holder);
void lock_wake_one(struct lock *lock);

static inline bool lock_try(struct lock *lock, uint32_t holder)
{
    return atomic_compare_exchange_strong(&lock->holder, &(uint32_t){0}, holder);
}

/* With a name of its own, a thread's signal handler can tell whether the thread holds the lock. */
static inline void lock_acquire_as(struct lock *lock, uint32_t holder)
{
    if (UNLIKELY(!lock_try(lock, holder)))
        lock_acquire_contended(lock, holder);
}

static inline void lock_acquire(struct lock *lock)
{
    lock_acquire_as(lock, LOCK_ANYONE);
}

static inline void lock_release(struct lock *lock)
{
    atomic_store(&lock->holder, 0);
    if (UNLIKELY(atomic_load(&lock->sleepers)))
        lock_wake_one(lock);
}

/* For a loop that takes the lock again and again, and would otherwise starve the waiters. */
void lock_acquire_politely(struct lock *lock);

/* In the child of a fork, where the holder and the waiters are gone. */
void lock_reset(struct lock *lock);

/* What a module does with its locks around a fork. */
enum fork_stage { FORK_PREPARE, FORK_PARENT, FORK_CHILD };
void lock_at_fork(struct lock *lock, enum fork_stage stage);

/* Names the function that a thread calls again and again while a fork keeps it waiting. */
void lock_on_waiting_for_fork(void (*prod)(void));

#endif
