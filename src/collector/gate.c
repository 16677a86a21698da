#include "collector/gate.h"

#include "collector/stats.h"
#include "os/clock.h"
#include "threads/region.h"

/* A suspension is short, unless a signal handler has jumped out of it and it will never end. So a
 * queued cycle gives up if their number has not fallen for LONGEST_WAIT. None then queues for the
 * length of RESPITE, or until all have ended, and the program runs unhindered. */
#define LONGEST_WAIT SECOND
#define RESPITE (10 * SECOND)

static struct lock lock = LOCK_OF(RANK_GATE);
static atomic_bool turn_is_taken, any_turn_was_taken;
static _Atomic uint32_t news; /* a futex */

static _Atomic uint32_t suspensions; /* a futex */
static THREAD_LOCAL uint32_t own_suspensions;

/* A time rather than a count, since a handler may jump out of the queue as well. */
static _Atomic uint64_t queued_until;
static _Atomic uint32_t clearings;          /* of the queue; a futex */
static _Atomic uint32_t fewest_suspensions; /* since it formed */
static THREAD_LOCAL bool has_queued;

void gate_lock(struct thread *self)
{
    if (self)
        thread_begin_busy(self);
    lock_acquire(&lock);
}

void gate_unlock(struct thread *self)
{
    lock_release(&lock);
    if (self)
        thread_end_busy(self);
}

bool gate_is_open(void)
{
    return !turn_is_taken && !suspensions;
}

bool gate_turn_is_taken(void)
{
    return turn_is_taken;
}

void gate_take_turn(void)
{
    ASSERT(lock_is_held(&lock) && gate_is_open());
    any_turn_was_taken = true;
    turn_is_taken = true;
}

void gate_end_turn(void)
{
    ASSERT(turn_is_taken);
    turn_is_taken = false;
    gate_spread_news();
}

uint32_t gate_news(void)
{
    return news;
}

void gate_spread_news(void)
{
    news++;
    os_wake_all(&news);
}

void gate_await_news(struct thread *self, uint32_t seen, uint64_t nanoseconds)
{
    if (nanoseconds && turn_is_taken)
        region_wait(self, &news, seen, nanoseconds);
}

/* Under a filter that forbids the clock, the time is always 0. */
static uint64_t time_left_in_queue(void)
{
    const uint64_t until = queued_until, now = until ? os_now() : 0;
    return now && now < until ? until - now : 0;
}

bool gate_cycle_is_queued(void)
{
    return time_left_in_queue() > 0;
}

/* A thread must not wait for a cycle that waits for it. And inside a handler of ours the wait would
 * block signals that others may be waiting on. */
static void give_way(struct thread *self)
{
    while (!own_suspensions && !has_queued && !self->busy && !self->masks.handling) {
        const uint32_t seen = clearings;
        const uint64_t left = time_left_in_queue();
        if (!left)
            return;
        region_wait(self, &clearings, seen, left);
    }
}

bool gate_suspend(struct thread *self)
{
    give_way(self);
    gate_lock(self);
    own_suspensions++;
    suspensions++;
    os_wake_all(&suspensions);
    gate_unlock(self);
    return any_turn_was_taken;
}

static void end_suspension(void)
{
    ASSERT(own_suspensions && suspensions);
    own_suspensions--;
    const uint32_t left = --suspensions;
    uint64_t until = queued_until;
    if (!until)
        return;
    if (left < fewest_suspensions && gate_cycle_is_queued()) {
        fewest_suspensions = left;
        atomic_compare_exchange_strong(&queued_until, &until, os_now() + LONGEST_WAIT);
    }
    if (left)
        return;
    if (!gate_cycle_is_queued()) /* the suspension that brought the respite was only slow */
        atomic_compare_exchange_strong(&queued_until, &until, 0);
    os_wake_all(&suspensions);
}

void gate_resume(struct thread *self)
{
    thread_begin_busy(self);
    end_suspension();
    thread_end_busy(self);
}

bool gate_is_suspended(void)
{
    return suspensions;
}

void gate_rest(uint64_t nanoseconds)
{
    os_wait(&suspensions, 0, nanoseconds);
}

bool gate_queue_cycle(struct thread *self)
{
    ASSERT(!self->busy);
    const uint64_t until = queued_until, now = os_now();
    has_queued = !own_suspensions && (!until || now < until || now - until >= RESPITE);
    if (!has_queued) {
        stats_add_postponement("a call that no cycle may overlap, such as setuid, has not ended");
        return false;
    }
    if (now >= until) {
        fewest_suspensions = suspensions;
        queued_until = now + LONGEST_WAIT;
    }
    const uint32_t seen = suspensions;
    region_wait(self, &suspensions, seen, seen ? MILLISECOND : MILLISECOND / 20);
    return true;
}

void gate_clear_queue(void)
{
    if (queued_until && atomic_exchange(&queued_until, 0)) {
        clearings++;
        os_wake_all(&clearings);
    }
    has_queued = false;
}

void gate_at_fork(enum fork_stage stage)
{
    lock_at_fork(&lock, stage);
    if (stage != FORK_CHILD)
        return;
    turn_is_taken = false;
    suspensions = own_suspensions;
    queued_until = 0;
}
