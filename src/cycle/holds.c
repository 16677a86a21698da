#include "cycle/holds.h"

#include "cycle/stats.h"
#include "world/region.h"

/* A hold is short, unless a handler has jumped out of it. After one that outlasts the wait, the
 * program runs unhindered for a while. */
#define LONGEST_WAIT SECOND
#define RESPITE (10 * SECOND)

static _Atomic uint32_t holds; /* a futex */
static THREAD_LOCAL uint32_t own_holds;

/* A time rather than a count, since a handler may jump out of the queue as well. */
static _Atomic uint64_t queued_until;

static bool cycle_is_queued(void)
{
    const uint64_t until = queued_until;
    return until && os_now() < until;
}

static long wait_for_queue(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    while (cycle_is_queued())
        os_wait(&holds, holds, MILLISECOND);
    return 0;
}

void holds_give_way(struct thread *self)
{
    if (cycle_is_queued() && !own_holds && !self->busy)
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
    if (--holds == 0 && queued_until)
        os_wake_all(&holds);
    own_holds--;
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
    if (own_holds || (until && now >= until && now - until < RESPITE)) {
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
    if (queued_until && atomic_exchange(&queued_until, 0))
        os_wake_all(&holds);
}

void holds_reset(void)
{
    holds = own_holds;
    queued_until = 0;
}
