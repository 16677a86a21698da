#include "cycle/collector.h"

#include <unistd.h>

#include "cycle/facilities.h"
#include "heap/sweep.h"
#include "heap/units.h"
#include "os/proc.h"
#include "os/task.h"
#include "world/actions.h"
#include "world/region.h"

/* What one slow allocation pays: marking in proportion to its size, within these bounds. */
enum { ASSIST_RATIO = 8 };
#define LEAST_ASSIST (64 * KIB)
#define MOST_ASSIST (16 * MIB)

/* Past the ceiling the threads together get one KiB in this time: the program slows down, but
 * never hangs. */
#define WAIT_PER_KIB (50 * MICROSECOND)
#define LONGEST_WAIT SECOND

#define LONGEST_IDLE (10 * SECOND)
#define IDLE_LOOK (100 * MILLISECOND)

enum marker_state { MARKER_ABSENT, MARKER_STARTING, MARKER_WORKING, MARKER_IDLE };

static struct collector_settings settings;

static struct {
    struct lock lock; /* taken while busy, to start a cycle or to prevent that */
    struct task task;
    struct table task_memory;
    _Atomic uint32_t marker; /* an enum marker_state; a futex */
    atomic_bool active, cycle_is_due, shares_descriptors;
    _Atomic uint32_t holds;
    _Atomic uint32_t begun, ended; /* count cycles; the second is a futex */
    atomic_bool ever_active;
    _Atomic uint32_t waiting; /* threads that have met the ceiling in this cycle */

    /* The marker writes these between cycles. A reader that mixes old and new misjudges one step.
     */
    _Atomic size_t trigger, goal, ceiling, work, start;
} collector;

static void plan(const struct cycle_outcome *outcome)
{
    struct pace pace = pacer_plan(&settings.pacer, outcome);
    collector.trigger = settings.stress ? 0 : pace.trigger;
    if (settings.purpose == PURPOSE_SUSPECT)
        collector.trigger = pace.goal = pace.ceiling = SIZE_MAX;
    collector.goal = pace.goal;
    collector.ceiling = pace.ceiling;
    collector.work = pace.work;
    if (outcome->reclaimed)
        units_expect_demand(pace.goal - outcome->survived);
}

void collector_init(const struct collector_settings *given)
{
    settings = *given;
    if (!cycle_init(&settings.cycle))
        facilities_lose(FACILITY_COLLECTION, "there was no memory for the marker");
    plan(&(struct cycle_outcome){0});
}

static bool must_hurry(void)
{
    const size_t ceiling = collector.ceiling;
    return collector.holds || heap.in_use > ceiling + (ceiling - collector.goal);
}

static struct cycle_record run_cycle(enum barrier_kind barrier, enum purpose purpose)
{
    int pagemap = task_has_own_descriptors() ? proc_open_pagemap() : -1;
    os_use_pagemap(pagemap);
    collector.start = heap.in_use;
    collector.begun++;
    struct cycle_result result = cycle_run(&(struct cycle_plan){barrier, purpose, must_hurry});
    os_use_pagemap(-1);
    if (pagemap >= 0)
        os_syscall(SYS_close, pagemap);

    if (purpose == settings.purpose)
        plan(&result.outcome);
    if (settings.log) {
        struct text line = TEXT(512);
        stats_describe_cycle(&result.record, &line);
        settings.log(&line);
    }
    collector.waiting = 0;
    collector.ended++;
    os_wake_all(&collector.ended);
    return result.record;
}

const char *collector_run_cycle(enum barrier_kind barrier, enum purpose purpose)
{
    if (!facilities_have(FACILITY_COLLECTION))
        return *facilities_reason() ? facilities_reason() : "collection is off";
    return run_cycle(barrier, purpose).given_up;
}

enum purpose collector_purpose(void)
{
    return settings.purpose;
}

static bool program_is_alive(void)
{
    lock_acquire(&threads_lock);
    bool alive = threads_reap() > 0;
    lock_release(&threads_lock);
    return alive;
}

static void set_marker(enum marker_state state)
{
    collector.marker = state;
    os_wake_all(&collector.marker);
}

static bool change_marker(uint32_t from, enum marker_state to)
{
    if (!atomic_compare_exchange_strong(&collector.marker, &from, to))
        return false;
    os_wake_all(&collector.marker);
    return true;
}

static bool has_caller(void)
{
    return settings.has_caller && settings.has_caller();
}

static void work(uint64_t end)
{
    do {
        if (has_caller())
            settings.serve();
        if (!collector.cycle_is_due)
            break;
        uint64_t pause = run_cycle(facilities_barrier(), settings.purpose).longest_pause;
        if (settings.stress) /* the program gets as long to run as it was stopped */
            os_wait(&collector.holds, 0, pause);
    } while (settings.stress && !collector.holds && facilities_have(FACILITY_COLLECTION) &&
             os_now() < end && program_is_alive());
}

static void wake_for_caller(void)
{
    lock_acquire(&collector.lock);
    if (!collector.holds && change_marker(MARKER_IDLE, MARKER_WORKING)) {
        collector.active = true;
        collector.cycle_is_due = false;
    }
    lock_release(&collector.lock);
}

/* Returns false when the marker is to end. */
static bool await_cycle(uint64_t end)
{
    collector.marker = MARKER_IDLE;
    collector.active = false;
    if (!settings.serve)
        end = min_size(end, os_now() + LONGEST_IDLE);
    while (collector.marker == MARKER_IDLE) {
        if (collector.holds || os_now() >= end || !program_is_alive())
            change_marker(MARKER_IDLE, MARKER_ABSENT);
        else if (has_caller())
            wake_for_caller();
        else
            os_wait(&collector.marker, MARKER_IDLE, IDLE_LOOK);
    }
    return collector.marker == MARKER_WORKING;
}

static void marker_main(void)
{
    is_marker_thread = true;
    if (!collector.shares_descriptors)
        task_take_own_descriptors(settings.log_needs_standard_error ? STDERR_FILENO : -1);
    if (!task_has_own_descriptors()) {
        proc_forgo();
        facilities_lose(FACILITY_UFFD, "the program could close the descriptor of userfaultfd");
    }
    task_lift_protection_keys();
    os_sigmask(SIG_SETMASK, ~PEEK_SIGNALS);
    set_marker(MARKER_WORKING);

    /* A copy of standard error must not outlive the program's for long. */
    const bool is_brief = settings.log_needs_standard_error && !settings.serve;
    const uint64_t end = is_brief ? os_now() + SECOND / 10 : FOREVER;
    do
        work(end);
    while (await_cycle(end));
    if (!program_is_alive())
        task_end_process(proc_status_of_main_thread());
}

/* For a moment the new thread has copies of the program's descriptors, and until it has closed
 * them the caller's own close would not release a lock or a port. */
static bool start_marker(void)
{
    if (change_marker(MARKER_IDLE, MARKER_WORKING))
        return true;
    task_wait(&collector.task);
    struct table *memory = &collector.task_memory;
    memory->capacity = task_memory_size();
    collector.marker = MARKER_STARTING;
    if (!settings.markers || !table_grow(memory, memory->capacity) ||
        !task_start(&collector.task, range_at((uintptr_t)memory->base, memory->capacity),
                    marker_main)) {
        collector.marker = MARKER_ABSENT;
        return false;
    }
    while (collector.marker == MARKER_STARTING)
        os_wait(&collector.marker, MARKER_STARTING, FOREVER);
    return true;
}

static long collect_here(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    run_cycle(BARRIER_NONE, settings.purpose);
    return 0;
}

static bool can_start(void)
{
    return !collector.active && !collector.holds &&
           (collector.marker == MARKER_IDLE || !collector.task.running) &&
           facilities_have(FACILITY_COLLECTION);
}

static bool start_cycle(struct thread *self)
{
    bool without_marker = false;
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    const bool starts = can_start() && settings.prepare_cycle() && can_start();
    if (starts) {
        collector.active = collector.ever_active = collector.cycle_is_due = true;
        facilities_note_marker(true);
        without_marker = !start_marker();
    }
    lock_release(&collector.lock);
    thread_end_busy(self);

    if (without_marker) {
        facilities_note_marker(false);
        region_run_undisturbed(self, collect_here, NULL);
        collector.active = false;
    }
    return starts;
}

void collector_start_serving(struct thread *self)
{
    if (!settings.serve || !self || self->busy)
        return;
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    if (!collector.active && !collector.holds && collector.marker == MARKER_ABSENT &&
        settings.prepare_cycle()) {
        collector.cycle_is_due = false;
        collector.active = collector.ever_active = true;
        if (!start_marker())
            collector.active = false;
    }
    lock_release(&collector.lock);
    thread_end_busy(self);
}

static bool assist(struct thread *self, size_t bytes, size_t in_use)
{
    const struct pace pace = {.goal = collector.goal, .work = collector.work};
    if (!pacer_debt(&pace, collector.start, in_use, cycle_progress()))
        return false;
    size_t due = max_size(LEAST_ASSIST, min_size(bytes * ASSIST_RATIO, MOST_ASSIST));
    bool helped = true;
    for (size_t done = 0; done < due && helped; done += LEAST_ASSIST) {
        thread_begin_busy(self);
        helped = cycle_assist(LEAST_ASSIST);
        thread_end_busy(self);
    }
    return helped;
}

/* Sweeps before the heap would grow. Returns whether there was anything to sweep. */
static bool sweep_for(struct thread *self, size_t bytes)
{
    bool swept = false;
    for (size_t steps = 1 + bytes / (256 * KIB); steps--;) {
        thread_begin_busy(self);
        bool more = units_idle_bytes() < bytes + MIB && sweep_step();
        thread_end_busy(self);
        if (!more)
            break;
        swept = true;
    }
    return swept;
}

void collector_pace(struct thread *self, size_t bytes)
{
    const uint32_t ended = collector.ended;
    const size_t in_use = heap.in_use;
    if (self->busy)
        return;
    if (sweep_is_pending() && sweep_for(self, bytes))
        return;
    if (!collector.active) {
        if (in_use + bytes >= collector.trigger && can_start())
            start_cycle(self);
    } else if ((!assist(self, bytes, in_use) || must_hurry()) && in_use > collector.ceiling &&
               !(sweep_is_pending() && units_idle_bytes() >= bytes + MIB)) {
        /* Never counted down, since a handler may jump out of the wait. */
        const size_t rivals =
            self->waited_in == ended + 1 ? collector.waiting : ++collector.waiting;
        self->waited_in = ended + 1;
        region_wait(self, &collector.ended, ended,
                    min_size(bytes / KIB * WAIT_PER_KIB * rivals, LONGEST_WAIT));
    }
}

void collector_collect(struct thread *self)
{
    const uint32_t wanted = collector.begun + 1;
    for (uint32_t ended; (int32_t)((ended = collector.ended) - wanted) < 0;) {
        if (self->busy || (!collector.active && collector.holds) ||
            settings.purpose == PURPOSE_SUSPECT || !facilities_have(FACILITY_COLLECTION))
            return;
        if (can_start() && !start_cycle(self) && !collector.active && collector.ended == ended)
            return;
        region_wait(self, &collector.ended, ended, MILLISECOND);
    }
}

static long wait_for_marker(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    task_wait_until_gone(&collector.task);
    while (collector.active) /* another thread is collecting without one */
        os_wait(&collector.ended, collector.ended, MILLISECOND);
    return 0;
}

bool collector_prepare(struct thread *self)
{
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    const bool ready = settings.prepare_cycle();
    lock_release(&collector.lock);
    thread_end_busy(self);
    return ready;
}

void collector_hold(struct thread *self)
{
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    collector.holds++;
    lock_release(&collector.lock);
    thread_end_busy(self);
    os_wake_all(&collector.holds);
    change_marker(MARKER_IDLE, MARKER_ABSENT);
    if (collector.ever_active && !self->busy)
        region_run_undisturbed(self, wait_for_marker, NULL);
}

void collector_release(void)
{
    collector.holds--;
    collector_start_serving(current_thread);
}

void collector_share_descriptors(struct thread *self)
{
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    collector.shares_descriptors = true;
    lock_release(&collector.lock);
    thread_end_busy(self);
}

void collector_at_fork(enum fork_stage stage)
{
    lock_at_fork(&collector.lock, stage);
    if (stage != FORK_CHILD)
        return;
    collector.task = (struct task){0};
    collector.marker = MARKER_ABSENT;
    collector.active = false;
    collector.holds = 0;
    collector.begun = collector.ended = 0;
    cycle_reset();
    stats_reset();
}
