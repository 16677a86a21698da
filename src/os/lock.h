/* A small lock. Any thread may call these. A signal handler may take a lock only if no thread can
 * be interrupted by that handler while it holds the lock. */
#ifndef GLEANER_OS_LOCK_H
#define GLEANER_OS_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "os/assert.h"
#include "os/ranks.h"

struct lock {
    enum rank rank;
    _Atomic uint32_t holder;
    _Atomic uint32_t waiters; /* spinning or asleep */
    _Atomic uint32_t sleepers;
    _Atomic uint32_t wakings; /* the futex on which they sleep */
    atomic_bool is_waking;    /* one of them has been woken, and has yet to run */
};

/* An unlocked one. The default build leaves it zero, and so out of the library's data. */
#define LOCK_OF(its_rank)                         \
    {                                             \
        .rank = CHECKING ? (its_rank) : RANK_NONE \
    }

enum { LOCK_FORKER = INT32_MAX - 1, LOCK_ANYONE };

void lock_acquire_contended(struct lock *lock, uint32_t holder);
void lock_wake_one(struct lock *lock);

/* For the checking build alone. The last two are for assertions. */
void lock_check_order(const struct lock *lock, uint32_t holder);
void lock_note_held(const struct lock *lock, bool is_held);
bool lock_is_held(const struct lock *lock);
bool lock_none_is_held(void);

static inline bool lock_try(struct lock *lock, uint32_t holder)
{
    return atomic_compare_exchange_strong(&lock->holder, &(uint32_t){0}, holder);
}

/* With a name of its own, a thread's signal handler can tell whether the thread holds the lock. */
static inline void lock_acquire_as(struct lock *lock, uint32_t holder)
{
    if (CHECKING)
        lock_check_order(lock, holder);
    if (UNLIKELY(!lock_try(lock, holder)))
        lock_acquire_contended(lock, holder);
    if (CHECKING)
        lock_note_held(lock, true);
}

static inline void lock_acquire(struct lock *lock)
{
    lock_acquire_as(lock, LOCK_ANYONE);
}

static inline void lock_release(struct lock *lock)
{
    ASSERT(lock->holder);
    if (CHECKING)
        lock_note_held(lock, false);
    atomic_store(&lock->holder, 0);
    if (UNLIKELY(atomic_load(&lock->sleepers)))
        lock_wake_one(lock);
}

/* For a loop that takes the lock again and again, and would otherwise starve the waiters. */
void lock_acquire_politely(struct lock *lock);

/* In the child of an unseen fork: whether that came while a thread was inside the lock. */
static inline bool lock_was_cut_short(const struct lock *lock)
{
    return lock->holder && lock->holder != LOCK_FORKER;
}

/* In the child of a fork, where the holder and the waiters are gone. */
void lock_reset(struct lock *lock);

/* What a module does with its locks around a fork. */
enum fork_stage { FORK_PREPARE, FORK_PARENT, FORK_CHILD };
void lock_at_fork(struct lock *lock, enum fork_stage stage);

/* Between the first two, a thread that a fork keeps waiting for long interrupts the forker, `tid`.
 * The third is for the child. */
void lock_begin_prodding(pid_t tid);
void lock_end_prodding(void);
void lock_forget_prodding(void);

#endif
