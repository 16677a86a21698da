#include "gc/host.h"

#include <errno.h>

#include "collector/gate.h"
#include "collector/marker.h"
#include "collector/runner.h"
#include "collector/throttle.h"
#include "gc/locks.h"
#include "gc/settings.h"
#include "os/clock.h"
#include "signals/actions.h"
#include "threads/faults.h"
#include "threads/handshake.h"
#include "threads/region.h"
#include "threads/worker.h"

/* The marker waits this long for a program that has stopped allocating, or that keeps the lock.
 * Each time that it has waited in vain it waits twice as long, so that a program which allocates
 * slowly is collected too. It is less patient while it has other work. */
#define FIRST_PATIENCE SECOND
#define MOST_ADDED_PATIENCE (60 * SECOND)
#define LEAST_PATIENCE (10 * MILLISECOND)
#define LOOK_AGAIN_AFTER (5 * MILLISECOND)

/* Only the holder of the lock changes WANTED to COMING, and COMING to READY. */
enum state {
    UNWANTED,
    WANTED,
    COMING, /* it is telling the program that a collection starts */
    READY,  /* it is in a safe region */
    ON_ERRAND,
};

static struct {
    _Atomic uint32_t state, news; /* futexes */

    /* These pass between the marker and the host, by the changes of the state. */
    void (*errand)(void *data);
    void *data;
    uint64_t ready_at;
    bool has_started, has_collected;

    bool was_lacking;
    uint64_t added_patience;
    int cancel_state;          /* of a thread that collects without a marker */
    enum pause_step next_step; /* PAUSE_STOPPING between pauses */
} host;

static void change_state(enum state state)
{
    host.state = state;
    os_wake_all(&host.state);
}

static bool try_changing_state(uint32_t from, enum state to)
{
    if (!atomic_compare_exchange_strong(&host.state, &from, to))
        return false;
    os_wake_all(&host.state);
    return true;
}

static void await_change(uint32_t state, uint64_t nanoseconds)
{
    if (!os_spin(&host.state, state))
        os_wait(&host.state, state, nanoseconds);
}

static void spread_news(void)
{
    host.news++;
    os_wake_all(&host.news);
}

static void tell(GC_EventType event)
{
    const GC_on_collection_event_proc on_event = gc_settings.on_event;
    if (on_event)
        on_event(event);
}

/* Each pause is a collection to the events, since a program may lock in one and unlock in its
 * partner. */
static void tell_of_start(void)
{
    const GC_start_callback_proc on_start = gc_settings.on_start;
    tell(GC_EVENT_START);
    if (on_start && !host.has_started)
        on_start();
    host.has_started = true;
    host.has_collected = false;
}

static void tell_of_end(void)
{
    if (host.has_collected) {
        tell(GC_EVENT_RECLAIM_START);
        tell(GC_EVENT_RECLAIM_END);
    }
    tell(GC_EVENT_END);
}

static long do_errands(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    host.ready_at = os_now();
    if (!try_changing_state(COMING, READY))
        return 0;
    for (uint32_t state = READY; state == READY || state == ON_ERRAND; state = host.state) {
        if (state == READY) {
            await_change(READY, FOREVER);
            continue;
        }
        const os_sigset admitted = faults_admit();
        host.errand(host.data);
        faults_shut_out(admitted);
        change_state(READY);
    }
    return 0;
}

struct shelter host_take_shelter(struct thread *self)
{
    const os_sigset ours =
        WITHHOLDABLE_SIGNALS | SIGNAL_BIT(SIGNAL_HANDSHAKE) | SIGNAL_BIT(SIGNAL_SETXID);
    struct shelter shelter = {.blocked = mask_block_more(handler_mask & ~ours)};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter.cancel_state);
    allocation_lock_acquire(self);
    return shelter;
}

void host_leave_shelter(struct shelter shelter)
{
    allocation_lock_release();
    os_sigmask(SIG_UNBLOCK, shelter.blocked);
    pthread_setcancelstate(shelter.cancel_state, NULL);
}

static __attribute__((noinline)) void act_as_host(struct thread *self)
{
    const int saved_errno = errno;
    const struct shelter shelter = host_take_shelter(self);
    if (!GC_dont_gc && try_changing_state(WANTED, COMING)) {
        tell_of_start();
        region_run_undisturbed(self, do_errands, NULL);
        tell_of_end();
    }
    host_leave_shelter(shelter);
    errno = saved_errno;
}

void host_volunteer(struct thread *self)
{
    if (UNLIKELY(host.state == WANTED) && !GC_dont_gc && !self->busy && !allocation_lock_is_mine())
        act_as_host(self);
}

uint32_t host_news(void)
{
    return host.news;
}

void host_wait(struct thread *self, uint32_t news, uint64_t nanoseconds)
{
    if (host.state != WANTED || GC_dont_gc)
        region_wait(self, &host.news, news, nanoseconds);
    host_volunteer(self);
}

bool host_was_lacking(void)
{
    return host.was_lacking;
}

void host_begin_cycle(void)
{
    host.has_started = host.was_lacking = false;
}

void host_end_cycle(void)
{
    spread_news();
}

static bool may_wait(void)
{
    return !gate_is_suspended() && threads_find_living();
}

static bool is_worth_waiting(uint64_t since)
{
    const uint64_t waited = os_now() - since;
    if (waited >= FIRST_PATIENCE + host.added_patience) {
        host.added_patience =
            min_size(2 * host.added_patience + FIRST_PATIENCE, MOST_ADDED_PATIENCE);
        return false;
    }
    return waited < LEAST_PATIENCE ||
           (may_wait() && !throttle_memory_is_short() && !runner_malloc_is_awaited() &&
            (waited < FIRST_PATIENCE || !is_worker_thread || !marker_is_in_demand()));
}

/* A host's callbacks may take as long as they like, unless they are waiting for this cycle. */
static bool find_host(void)
{
    const uint64_t since = os_now();
    host.state = WANTED;
    spread_news();
    for (uint32_t state = WANTED; state != READY; state = host.state) {
        if (!(state == COMING && may_wait()) && !is_worth_waiting(since) &&
            try_changing_state(state, UNWANTED))
            return false;
        await_change(state, LOOK_AGAIN_AFTER);
    }
    return true;
}

/* Without a marker, the cycle runs on one of the program's threads, inside a call of libgc's. */
static bool become_own_host(void)
{
    const uint64_t since = os_now();
    while (!allocation_lock_try_for(LOOK_AGAIN_AFTER))
        if (!is_worth_waiting(since))
            return false;
    if (GC_dont_gc) {
        allocation_lock_release();
        return false;
    }
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host.cancel_state);
    tell_of_start();
    return true;
}

const char *host_engage(uint64_t *since)
{
    ASSERT(host.state == UNWANTED);
    host.was_lacking = !(is_worker_thread ? find_host() : become_own_host());
    if (host.was_lacking)
        return GC_dont_gc ? "the program has disabled libgc's collections"
                          : "no thread came to a call of libgc's where it could pause";
    *since = is_worker_thread ? host.ready_at : os_now();
    return NULL;
}

void host_run(void (*errand)(void *data), void *data)
{
    ASSERT(lock_none_is_held());
    if (!is_worker_thread) {
        errand(data);
        return;
    }
    ASSERT(host.state == READY);
    host.errand = errand;
    host.data = data;
    change_state(ON_ERRAND);
    while (host.state == ON_ERRAND)
        await_change(ON_ERRAND, FOREVER);
}

static void tell_of_step(void *step)
{
    switch (*(const enum pause_step *)step) {
    case PAUSE_STOPPING:
        tell(GC_EVENT_PRE_STOP_WORLD);
        break;
    case PAUSE_STOPPED:
        tell(GC_EVENT_POST_STOP_WORLD);
        tell(GC_EVENT_MARK_START);
        break;
    case PAUSE_RESUMING:
        tell(GC_EVENT_MARK_END);
        tell(GC_EVENT_PRE_START_WORLD);
        break;
    case PAUSE_RESUMED:
        tell(GC_EVENT_POST_START_WORLD);
        break;
    }
}

void host_note_step(enum pause_step step)
{
    host.next_step = step == PAUSE_RESUMED ? PAUSE_STOPPING : step + 1;
    if (gc_settings.on_event)
        host_run(tell_of_step, &step);
}

void host_note_collection(void)
{
    ASSERT(threads_are_stopped());
    GC_gc_no++;
    host.has_collected = true;
}

void host_dismiss(void)
{
    /* If the world could not be stopped, each event still needs its partner. */
    while (host.next_step != PAUSE_STOPPING)
        host_note_step(host.next_step);
    if (is_worker_thread) {
        change_state(UNWANTED);
        return;
    }
    const int cancel_state = host.cancel_state;
    tell_of_end();
    allocation_lock_release();
    pthread_setcancelstate(cancel_state, NULL);
}

void host_reset(void)
{
    host.state = UNWANTED;
    host.next_step = PAUSE_STOPPING;
}
