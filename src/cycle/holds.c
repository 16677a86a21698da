#include "cycle/holds.h"

#include "cycle/stats.h"
#include "world/region.h"

/* A hold is short, unless a handler has jumped out of it. If they get no fewer in the first of
 * these times, the program runs unhindered for the second. */
#define LONGEST_WAIT SECOND
#define RESPITE (10 * SECOND)

static _Atomic uint32_t holds; /* a futex */
static THREAD_LOCAL uint32_t own_holds;

/* A time rather than a count, since a handler may jump out of the queue as well. */
static _Atomic uint64_t queued_until;
static _Atomic uint32_t clearings;    /* of the queue; a futex */
static _Atomic uint32_t fewest_holds; /* since it formed */
static THREAD_LOCAL bool has_queued;

/* Under a filter that forbids the clock, the time is always 0. */
static uint64_t time_left_in_queue(void)
{
    const uint64_t until = queued_until, now = until ? os_now() : 0;
    return now && now < until ? until - now : 0;
}

bool holds_cycle_is_queued(void)
{
    return time_left_in_queue() > 0;
}

/* Inside a handler of ours the wait would block signals that others may be waiting on. */
void holds_give_way(struct thread *self)
{
    while (!own_holds && !has_queued && !self->busy && !self->handling) {
        const uint32_t seen = clearings;
        const uint64_t left = time_left_in_queue();
        if (!left)
            return;
        region_wait(self, &clearings, seen, left);
    }
}

void holds_take(void)
{
    own_holds++;
    holds++;
    os_wake_all(&holds);
}

void holds_drop(void)
{
    own_holds--;
    const uint32_t left = --holds;
    uint64_t until = queued_until;
    if (!until)
        return;
    if (left < fewest_holds && holds_cycle_is_queued()) {
        fewest_holds = left;
        atomic_compare_exchange_strong(&queued_until, &until, os_now() + LONGEST_WAIT);
    }
    if (left == 0)
        os_wake_all(&holds);
}

bool holds_exist(void)
{
    return holds;
}

void holds_rest(uint64_t nanoseconds)
{
    os_wait(&holds, 0, nanoseconds);
}

bool holds_queue_cycle(struct thread *self)
{
    const uint64_t until = queued_until, now = os_now();
    has_queued = !own_holds && (!until || now < until || now - until >= RESPITE);
    if (!has_queued) {
        stats_add_postponement("a call that no cycle may overlap, such as setuid, has not ended");
        return false;
    }
    if (now >= until) {
        fewest_holds = holds;
        queued_until = now + LONGEST_WAIT;
    }
    const uint32_t seen = holds;
    region_wait(self, &holds, seen, seen ? MILLISECOND : MILLISECOND / 20);
    return true;
}

void holds_clear_queue(void)
{
    if (queued_until && atomic_exchange(&queued_until, 0)) {
        clearings++;
        os_wake_all(&clearings);
    }
    has_queued = false;
}

void holds_reset(void)
{
    holds = own_holds;
    queued_until = 0;
}
