#include "cycle/collector.h"

#include "cycle/facilities.h"
#include "heap/sweep.h"
#include "heap/units.h"
#include "os/proc.h"
#include "os/task.h"
#include "world/masks.h"
#include "world/region.h"

#define MARKER_MASK (~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS)))

/* What one slow allocation pays: marking in proportion to its size, within these bounds. */
enum { ASSIST_RATIO = 8 };
#define LEAST_ASSIST (64 * KIB)
#define MOST_ASSIST (16 * MIB)

/* Past the ceiling it waits this long for each KiB, so the program slows down but never hangs. */
#define WAIT_PER_KIB (50 * MICROSECOND)
#define LONGEST_WAIT SECOND

static struct collector_settings settings;

static struct {
    struct lock lock; /* taken while busy, to start a cycle or to prevent that */
    struct task task;
    struct table task_memory;
    atomic_bool active;
    _Atomic uint32_t holds;
    _Atomic uint32_t begun, ended; /* count cycles; the second is a futex */
    bool prepared;

    /* The marker writes these between cycles. A reader that mixes old and new misjudges one step.
     */
    _Atomic size_t trigger, goal, ceiling, work, start;
} collector;

static void plan(const struct cycle_outcome *outcome)
{
    struct pace pace = pacer_plan(&settings.pacer, outcome);
    collector.trigger = settings.stress ? 0 : pace.trigger;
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

/* Returns the longest pause. */
static uint64_t run_cycle(enum barrier_kind barrier)
{
    int pagemap = proc_open_pagemap();
    os_use_pagemap(pagemap);
    collector.start = heap.in_use;
    collector.begun++;
    struct cycle_result result = cycle_run(barrier, &collector.holds);
    os_use_pagemap(-1);
    if (pagemap >= 0)
        os_syscall(SYS_close, pagemap);

    plan(&result.outcome);
    if (settings.log) {
        struct text line = TEXT(512);
        stats_describe_cycle(&result.record, &line);
        settings.log(&line);
    }
    collector.ended++;
    os_wake_all(&collector.ended);
    return result.record.longest_pause;
}

static bool program_is_alive(void)
{
    lock_acquire(&threads_lock);
    bool alive = threads_reap() > 0;
    lock_release(&threads_lock);
    return alive;
}

static void marker_main(void)
{
    is_marker_thread = true;
    task_detach_from_program(settings.log_needs_standard_error);
    os_sigmask(SIG_SETMASK, MARKER_MASK);
    /* A copy of standard error must not outlive the program's for long. */
    const uint64_t end = settings.log_needs_standard_error ? os_now() + SECOND / 10 : FOREVER;
    do {
        uint64_t pause = run_cycle(facilities_barrier());
        if (settings.stress) /* the program gets as long to run as it was stopped */
            os_wait(&collector.holds, 0, pause);
    } while (settings.stress && !collector.holds && facilities_have(FACILITY_COLLECTION) &&
             os_now() < end && program_is_alive());
    collector.active = false;
}

static bool start_marker(void)
{
    struct table *memory = &collector.task_memory;
    memory->capacity = task_memory_size();
    return facilities_have(FACILITY_THREAD) && table_grow(memory, memory->capacity) &&
           task_start(&collector.task, range_at((uintptr_t)memory->base, memory->capacity),
                      marker_main);
}

static long collect_here(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    run_cycle(BARRIER_NONE);
    return 0;
}

/* Runs `body` in a safe region, where no handler of the program's can jump out of it. */
static void run_undisturbed(struct thread *self, region_body body)
{
    os_sigset mask = os_sigmask(SIG_SETMASK, MARKER_MASK & ~SIGNAL_BIT(SIGNAL_SETXID));
    region_run(self, SYSTEM_CALL(SYS_pause), NULL, body, NULL);
    os_sigmask(SIG_SETMASK, mask);
}

static bool can_start(void)
{
    return !collector.active && !collector.task.running && !collector.holds &&
           facilities_have(FACILITY_COLLECTION);
}

static void start_cycle(struct thread *self)
{
    bool without_marker = false;
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    if (!collector.prepared && settings.before_first_cycle)
        settings.before_first_cycle();
    collector.prepared = true;
    if (can_start()) {
        collector.active = true;
        without_marker = !start_marker();
    }
    lock_release(&collector.lock);
    thread_end_busy(self);

    if (without_marker) {
        run_undisturbed(self, collect_here);
        collector.active = false;
    }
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
    } else if (!assist(self, bytes, in_use) && in_use > collector.ceiling &&
               !(sweep_is_pending() && units_idle_bytes() >= bytes + MIB)) {
        region_wait(self, &collector.ended, ended,
                    min_size(bytes / KIB * WAIT_PER_KIB, LONGEST_WAIT));
    }
}

void collector_collect(struct thread *self)
{
    const uint32_t wanted = collector.begun + 1;
    for (uint32_t ended; (int32_t)((ended = collector.ended) - wanted) < 0;) {
        if (self->busy || (!collector.active && collector.holds) ||
            !facilities_have(FACILITY_COLLECTION))
            return;
        if (can_start())
            start_cycle(self);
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

void collector_hold(struct thread *self)
{
    thread_begin_busy(self);
    lock_acquire(&collector.lock);
    collector.holds++;
    lock_release(&collector.lock);
    thread_end_busy(self);
    os_wake_all(&collector.holds);
    if (collector.prepared && !self->busy)
        run_undisturbed(self, wait_for_marker);
}

void collector_release(void)
{
    collector.holds--;
}

void collector_at_fork(enum fork_stage stage)
{
    lock_at_fork(&collector.lock, stage);
    if (stage != FORK_CHILD)
        return;
    collector.task = (struct task){0};
    collector.active = false;
    collector.holds = 0;
    collector.begun = collector.ended = 0;
    cycle_reset();
    stats_reset();
}
