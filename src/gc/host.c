#include "gc/host.h"

#include "collector/gate.h"
#include "collector/throttle.h"
#include "gc/locks.h"
#include "gc/settings.h"
#include "os/clock.h"
#include "signals/actions.h"
#include "threads/faults.h"
#include "threads/handshake.h"
#include "threads/region.h"
#include "threads/worker.h"

/* The marker waits this long for a program that has stopped allocating, or that keeps the lock. It
 * is less patient while malloc needs a cycle. */
#define PATIENCE SECOND
#define LEAST_PATIENCE (10 * MILLISECOND)
#define LOOK_AGAIN_AFTER MILLISECOND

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
    atomic_bool expects_errands, was_lacking;

    /* These pass between the marker and the host, by the changes of the state. */
    void (*errand)(void *data);
    void *data;
    uint64_t ready_at;
    bool has_started, has_collected;

    enum { HELD_BY_NOBODY, HELD_BY_HOST, HELD_BY_SELF } lock;
    enum pause_step next_step;
    bool is_amid_steps;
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

/* Signals are blocked, since a handler might jump out with the lock. */
static __attribute__((noinline)) void act_as_host(struct thread *self)
{
    const os_sigset blocked =
        mask_block_more(handler_mask & ~(WITHHOLDABLE_SIGNALS | SIGNAL_BIT(SIGNAL_HANDSHAKE) |
                                         SIGNAL_BIT(SIGNAL_SETXID)));
    allocation_lock_acquire(self);
    if (!GC_dont_gc && try_changing_state(WANTED, COMING)) {
        tell_of_start();
        region_run_undisturbed(self, do_errands, NULL);
        tell_of_end();
    }
    allocation_lock_release();
    os_sigmask(SIG_UNBLOCK, blocked);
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

void host_expect_errands(void)
{
    if (!host.expects_errands)
        host.expects_errands = true;
}

bool host_expects_errands(void)
{
    return host.expects_errands;
}

bool host_was_lacking(void)
{
    return host.was_lacking;
}

void host_begin_cycle(void)
{
    host.has_started = false;
}

void host_end_cycle(void)
{
    spread_news();
}

static bool has_errands(void)
{
    return host.expects_errands || GC_push_other_roots || gc_settings.on_start ||
           gc_settings.on_event || gc_settings.on_await;
}

static bool is_worth_waiting(uint64_t since)
{
    const uint64_t waited = os_now() - since;
    return waited < LEAST_PATIENCE || (waited < PATIENCE && !gate_is_suspended() &&
                                       !throttle_memory_is_short() && threads_find_living());
}

static bool take_lock(void)
{
    const uint64_t since = os_now();
    do {
        if (!allocation_lock_try_for(LOOK_AGAIN_AFTER))
            continue;
        if (!GC_dont_gc)
            return true;
        allocation_lock_release();
        gate_rest(LOOK_AGAIN_AFTER);
    } while (is_worth_waiting(since));
    return false;
}

static bool find_host(void)
{
    const uint64_t since = os_now();
    host.state = WANTED;
    spread_news();
    for (uint32_t state = WANTED; state != READY; state = host.state) {
        if (!is_worth_waiting(since) && try_changing_state(state, UNWANTED))
            return false;
        await_change(state, LOOK_AGAIN_AFTER);
    }
    return true;
}

/* Without a marker, the cycle runs on one of the program's threads, which can do its own errands.
 */
const char *host_engage(uint64_t *since)
{
    ASSERT(host.lock == HELD_BY_NOBODY && host.state == UNWANTED);
    const bool needs_host = is_worker_thread && has_errands();
    host.was_lacking = !(needs_host ? find_host() : take_lock());
    if (host.was_lacking)
        return GC_dont_gc   ? "the program has disabled libgc's collections"
               : needs_host ? "no thread came to run the program's callbacks"
                            : "the program kept libgc's allocation lock";
    host.lock = needs_host ? HELD_BY_HOST : HELD_BY_SELF;
    if (needs_host)
        *since = host.ready_at;
    else if (!is_worker_thread)
        tell_of_start();
    return NULL;
}

static bool can_run_errands(void)
{
    return host.lock == HELD_BY_HOST || !is_worker_thread;
}

const char *host_objection(void)
{
    ASSERT(threads_are_stopped());
    host.was_lacking = GC_dont_gc || (has_errands() && !can_run_errands());
    return host.was_lacking ? "the program changed libgc's settings as the pause began" : NULL;
}

void host_run(void (*errand)(void *data), void *data)
{
    ASSERT(can_run_errands() && lock_none_is_held());
    if (host.lock == HELD_BY_SELF) {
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
    host.is_amid_steps = step != PAUSE_RESUMED;
    host.next_step = step + host.is_amid_steps;
    if (gc_settings.on_event && can_run_errands())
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
    while (
        host.is_amid_steps) /* the world could not be stopped, and each event needs its partner */
        host_note_step(host.next_step);
    if (host.lock == HELD_BY_HOST) {
        change_state(UNWANTED);
    } else {
        if (!is_worker_thread)
            tell_of_end();
        allocation_lock_release();
    }
    host.lock = HELD_BY_NOBODY;
}

void host_reset(void)
{
    host.state = UNWANTED;
    host.lock = HELD_BY_NOBODY;
    host.is_amid_steps = false;
}
