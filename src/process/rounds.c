#include "process/rounds.h"

#include "barrier/facilities.h"
#include "barrier/tripwire.h"
#include "binding/binding.h"
#include "collector/collector.h"
#include "collector/runner.h"
#include "os/clock.h"
#include "os/task.h"
#include "policy/losses.h"
#include "policy/trial.h"
#include "process/checks.h"
#include "process/events.h"
#include "process/reporter.h"
#include "threads/aside.h"

/* A round is due when the heap has grown by a quarter, or once the program has had nine times as
 * long as the last one took. */
#define LEAST_GROWTH MIB
#define LEAST_REST (10 * MILLISECOND)
enum { REST_RATIO = 9, CALLS_PER_LOOK_AT_CLOCK = 16 };

/* For a process that is killed before its last word. */
#define SNAPSHOT_PERIOD SECOND

static struct {
    struct lock writing;
    _Atomic size_t calls, in_use;
    _Atomic uint64_t rest_ends;
    _Atomic uint64_t next_snapshot;
    _Atomic size_t uses_sent;
    bool has_finished;
} rounds;

static void write_snapshot(struct record *record, const char *obstacle)
{
    if (!obstacle)
        obstacle = facilities_have(FACILITY_COLLECTION) ? trial_gap() : facilities_reason();
    if (!obstacle)
        obstacle = binding_own_allocator();
    record_text(record, "unchecked", obstacle);
    record_line(record, "cycles");
    record_number(record, trial_count_cycles());
    rounds.uses_sent = losses_count_uses();
    losses_write(record);
}

static void send_snapshot(void *unused)
{
    (void)unused;
    struct delivery delivery;
    lock_acquire(&rounds.writing);
    if (!rounds.has_finished && reporter_open(&delivery, "trial", NULL)) {
        write_snapshot(&delivery.record, NULL);
        reporter_close(&delivery, false);
    }
    lock_release(&rounds.writing);
}

/* The child of a vfork has nothing of its own to tell. */
static bool can_speak(const struct thread *self)
{
    return self && !self->busy && !self->lent && self->tid == os_tid() && reporter_is_listening();
}

void rounds_note_command(struct thread *self, const char *path, char *const *arguments,
                         char *const *environment)
{
    if (LIKELY(!tripwire_is_set()) || !self)
        return;
    thread_begin_busy(self);
    tripwire_open_input((uintptr_t)path);
    tripwire_open_strings((uintptr_t)arguments);
    tripwire_open_strings((uintptr_t)environment);
    thread_end_busy(self);
}

/* Only a cycle finds the writes to open pages. */
void rounds_prepare_for_exec(struct thread *self)
{
    if (!policy->runs_in_rounds || !can_speak(self))
        return;
    if (losses_exist())
        collector_run_cycle_here(self);
    events_aside(send_snapshot, NULL);
}

static bool is_due(void)
{
    const size_t before = rounds.in_use;
    if (heap.in_use >= before + max_size(before / 4, LEAST_GROWTH))
        return true;
    if (++rounds.calls % CALLS_PER_LOOK_AT_CLOCK)
        return false;
    if (!rounds.rest_ends)
        rounds.rest_ends = os_now() + LEAST_REST;
    return os_now() >= rounds.rest_ends;
}

/* The next is put off beforehand too, so that other threads do not join in. */
void rounds_run_if_due(struct thread *self)
{
    if (!self || self->busy || self->lent || !is_due())
        return;
    const uint64_t start = os_now();
    rounds.in_use = heap.in_use;
    rounds.rest_ends = start + SECOND;
    collector_run_cycle_here(self);
    const uint64_t end = os_now();
    rounds.rest_ends = end + max_size((end - start) * REST_RATIO, LEAST_REST);
    if (end < rounds.next_snapshot && losses_count_uses() == rounds.uses_sent)
        return;
    rounds.next_snapshot = end + SNAPSHOT_PERIOD;
    if (can_speak(self))
        events_aside(send_snapshot, NULL);
}

/* The last cycle finds the latest writes and losses. */
void rounds_finish(bool may_run_cycles, int signal)
{
    trial_end_watching();
    const char *obstacle = may_run_cycles ? runner_try(BARRIER_NONE, policy)
                                          : "a task that shares its memory is unknown to libc";
    struct delivery delivery;
    lock_acquire(&rounds.writing);
    rounds.has_finished = true;
    if (reporter_is_listening() && reporter_open(&delivery, "trial", NULL)) {
        record_line(&delivery.record, "final");
        if (signal) {
            record_line(&delivery.record, "signal");
            record_number(&delivery.record, (uint64_t)signal);
        }
        write_snapshot(&delivery.record, obstacle);
        reporter_close(&delivery, true);
    }
    lock_release(&rounds.writing);
}

void rounds_reset(void)
{
    lock_reset(&rounds.writing);
    rounds.has_finished = false;
    rounds.next_snapshot = 0;
    rounds.rest_ends = 0;
    trial_reset();
}
