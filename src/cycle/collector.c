#include "cycle/collector.h"

#include <unistd.h>

#include "cycle/facilities.h"
#include "cycle/holds.h"
#include "cycle/throttle.h"
#include "os/proc.h"
#include "os/task.h"
#include "world/actions.h"
#include "world/faults.h"
#include "world/region.h"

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
    uint32_t turns;                /* under the lock: counts holds, and cycles without a marker */
    _Atomic uint32_t begun, ended; /* count cycles; the second is a futex */
    atomic_bool ever_active;
} collector;

void collector_init(const struct collector_settings *given)
{
    settings = *given;
    if (!cycle_init(&settings.cycle))
        facilities_lose(FACILITY_COLLECTION, "there was no memory for the marker");
    throttle_init(&settings.pacer, settings.stress, settings.purpose != PURPOSE_SUSPECT);
}

static bool must_hurry(void)
{
    return holds_exist() || throttle_is_overrun();
}

/* Marking takes SIGSEGV and SIGBUS, and the trap SIGSYS. While the program keeps one of them
 * pending, all that is done inside the pause, where it cannot miss its signal. */
static struct cycle_result run_clear_of_signals(enum barrier_kind barrier, enum purpose purpose)
{
    if (faults_are_pending())
        return cycle_run(&(struct cycle_plan){BARRIER_NONE, purpose, must_hurry});
    const os_sigset admitted = faults_admit();
    const struct cycle_result result =
        cycle_run(&(struct cycle_plan){barrier, purpose, must_hurry});
    faults_shut_out(admitted);
    return result;
}

static struct cycle_record run_cycle(enum barrier_kind barrier, enum purpose purpose)
{
    int pagemap = task_has_own_descriptors() ? proc_open_pagemap() : -1;
    os_use_pagemap(pagemap);
    throttle_begin_cycle();
    collector.begun++;
    struct cycle_result result = run_clear_of_signals(barrier, purpose);
    os_use_pagemap(-1);
    if (pagemap >= 0)
        os_syscall(SYS_close, pagemap);

    throttle_end_cycle(purpose == settings.purpose ? &result.outcome : NULL,
                       result.record.given_up);
    if (settings.log) {
        struct text line = TEXT(512);
        stats_describe_cycle(&result.record, &line);
        settings.log(&line);
    }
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
            holds_rest(pause);
    } while (settings.stress && !holds_exist() && facilities_have(FACILITY_COLLECTION) &&
             os_now() < end && program_is_alive());
}

static void wake_for_caller(void)
{
    lock_acquire(&collector.lock);
    if (!holds_exist() && change_marker(MARKER_IDLE, MARKER_WORKING)) {
        collector.active = true;
        collector.cycle_is_due = false;
    }
    lock_release(&collector.lock);
}

static bool marker_stays(void)
{
    return settings.serve || (collector.shares_descriptors && task_has_own_descriptors());
}

/* Returns false when the marker is to end. */
static bool await_cycle(uint64_t end)
{
    collector.marker = MARKER_IDLE;
    collector.active = false;
    end = min_size(end, os_now() + LONGEST_IDLE);
    while (collector.marker == MARKER_IDLE) {
        if (holds_exist() || (os_now() >= end && !marker_stays()) || !program_is_alive())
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
    if (!task_has_own_descriptors())
        facilities_lose(FACILITY_UFFD, "the program could close the descriptor of userfaultfd");
    task_lift_protection_keys();
    set_marker(MARKER_WORKING);

    /* A copy of standard error must not outlive the program's for long. */
    const uint64_t end = settings.log_needs_standard_error ? os_now() + SECOND / 10 : FOREVER;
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

static bool can_start(void)
{
    return !collector.active && !holds_exist() &&
           (collector.marker == MARKER_IDLE || !collector.task.running) &&
           facilities_have(FACILITY_COLLECTION);
}

/* The cycle is active only in here, where no handler can wait for it or jump out of it. It is left
 * out if another has come since it was prepared, or a hold has. */
static long collect_here(const struct system_call *call, void *prepared_in_turn)
{
    (void)call;
    lock_acquire(&collector.lock);
    const bool is_free = can_start() && collector.turns == *(const uint32_t *)prepared_in_turn;
    if (is_free) {
        collector.active = true;
        collector.turns++;
    }
    lock_release(&collector.lock);
    if (is_free) {
        holds_clear_queue(); /* so that a hold can hurry the cycle */
        facilities_note_marker(false);
        run_cycle(BARRIER_NONE, settings.purpose);
        collector.active = false;
    }
    return 0;
}

/* Does nothing if another thread got in first. Returns false if the cycle has been put off. */
static bool start_cycle(struct thread *self)
{
    bool without_marker = false;
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    const bool is_free = can_start(), is_put_off = is_free && !settings.prepare_cycle();
    if (is_free && !is_put_off && can_start()) {
        collector.active = collector.ever_active = collector.cycle_is_due = true;
        facilities_note_marker(true);
        without_marker = !start_marker();
        if (without_marker)
            collector.active = false;
    }
    uint32_t turn = collector.turns;
    lock_release(&collector.lock);
    thread_end_busy(self);

    if (without_marker)
        region_run_undisturbed(self, collect_here, &turn);
    return !is_put_off;
}

/* By a hold, or by a marker on its way out. */
static bool is_obstructed(void)
{
    return !collector.active && facilities_have(FACILITY_COLLECTION) && !can_start();
}

/* The caller allocates nothing while it waits, so the heap cannot run away from the plan. Returns
 * false if the cycle has been put off. */
static bool start_cycle_in_turn(struct thread *self)
{
    const uint32_t begun = collector.begun;
    while (collector.begun == begun && is_obstructed())
        if (!holds_queue_cycle(self))
            return false;
    const bool goes_ahead = collector.begun != begun || !can_start() || start_cycle(self);
    holds_clear_queue();
    return goes_ahead;
}

/* Such cycles go on after a fork or a hold, also in a process that allocates no more. */
static bool cycles_run_back_to_back(void)
{
    return settings.stress && settings.purpose != PURPOSE_SUSPECT &&
           facilities_have(FACILITY_COLLECTION);
}

/* Under the lock. */
static void start_idle_marker(void)
{
    if (collector.active || holds_exist() || collector.marker != MARKER_ABSENT ||
        !settings.prepare_cycle())
        return;
    collector.cycle_is_due = holds_cycle_is_queued() || cycles_run_back_to_back();
    collector.active = collector.ever_active = true;
    if (!start_marker())
        collector.active = false;
}

void collector_start_serving(struct thread *self)
{
    if (!(settings.serve || cycles_run_back_to_back()) || !self || self->busy)
        return;
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    start_idle_marker();
    lock_release(&collector.lock);
    thread_end_busy(self);
}

void collector_pace(struct thread *self, size_t bytes)
{
    if (self->busy || throttle_sweep(self, bytes))
        return;
    if (collector.active)
        throttle_keep_in_step(self, bytes);
    else if (throttle_cycle_is_due(bytes))
        start_cycle_in_turn(self);
}

bool collector_step(struct thread *self, size_t bytes)
{
    if (self->busy)
        return false;
    if (collector.active)
        throttle_help(self, bytes);
    else if (throttle_heap_has_grown() && can_start())
        start_cycle(self);
    return collector.active && !settings.stress; /* or a loop of steps would never end */
}

void collector_collect(struct thread *self)
{
    const uint32_t wanted = collector.begun + 1;
    for (uint32_t ended; (int32_t)((ended = collector.ended) - wanted) < 0;) {
        if (self->busy || settings.purpose == PURPOSE_SUSPECT ||
            !facilities_have(FACILITY_COLLECTION) || !start_cycle_in_turn(self))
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
    holds_give_way(self);
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    holds_take();
    collector.turns++;
    lock_release(&collector.lock);
    thread_end_busy(self);
    change_marker(MARKER_IDLE, MARKER_ABSENT);
    if (collector.ever_active && !self->busy)
        region_run_undisturbed(self, wait_for_marker, NULL);
}

void collector_release(void)
{
    thread_begin_busy(current_thread);
    holds_drop();
    thread_end_busy(current_thread);
    collector_start_serving(current_thread);
}

void collector_share_descriptors(struct thread *self)
{
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    start_idle_marker();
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
    collector.begun = collector.ended = 0;
    collector.shares_descriptors = false;
    holds_reset();
    cycle_reset();
    stats_reset();
}
