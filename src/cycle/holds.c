#include "cycle/holds.h"

#include "cycle/stats.h"
#include "world/region.h"

/* A hold is short, unless a handler has jumped out of it. If none ends in the first of these times,
 * the program runs unhindered for the second. */
#define LONGEST_WAIT SECOND
#define RESPITE (10 * SECOND)

static _Atomic uint32_t holds; /* a futex */
static THREAD_LOCAL uint32_t own_holds;

/* A time rather than a count, since a handler may jump out of the queue as well. */
static _Atomic uint64_t queued_until;
static _Atomic uint32_t clearings; /* of the queue; a futex */
static THREAD_LOCAL bool has_queued;

static uint64_t time_left_in_queue(void)
{
    const uint64_t until = queued_until;
    return until ? until - min_size(until, os_now()) : 0;
}

static long wait_for_queue(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    for (;;) {
        const uint32_t seen = clearings;
        const uint64_t left = time_left_in_queue();
        if (!left)
            return 0;
        os_wait(&clearings, seen, left);
    }
}

void holds_give_way(struct thread *self)
{
    if (time_left_in_queue() && !own_holds && !has_queued && !self->busy)
        region_run_undisturbed(self, wait_for_queue, NULL);
}

void holds_take(void)
{
    own_holds++;
    holds++;
    os_wake_all(&holds);
}

void holds_drop(void)
{
    uint64_t until = queued_until;
    if (!has_queued && time_left_in_queue() && until)
        atomic_compare_exchange_strong(&queued_until, &until, os_now() + LONGEST_WAIT);
    own_holds--;
    if (--holds == 0 && queued_until)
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
    if (now >= until)
        queued_until = now + LONGEST_WAIT;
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
