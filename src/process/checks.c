#include "process/checks.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "barrier/facilities.h"
#include "binding/binding.h"
#include "buffers/look.h"
#include "collector/cycle.h"
#include "collector/errand.h"
#include "collector/runner.h"
#include "heap/tables.h"
#include "leaks/added_roots.h"
#include "leaks/findings.h"
#include "leaks/lost.h"
#include "leaks/suspects.h"
#include "options/environment.h"
#include "os/clock.h"
#include "os/report.h"
#include "os/syscall.h"
#include "process/reporter.h"
#include "process/rounds.h"
#include "roots/entrusted.h"
#include "roots/stacks.h"
#include "signals/actions.h"
#include "sites/capture.h"
#include "threads/aside.h"
#include "threads/faults.h"
#include "threads/worker.h"
#include "unwind/symbols.h"

/* How long a pointer may be hidden from a running program's check, at least. */
#define EPOCH (100 * MILLISECOND)

/* All but the signals of faults and those that libc and the collector need an answer to. */
#define PROGRAM_SIGNALS (~(PEEK_SIGNALS | RESERVED_SIGNALS | SIGNAL_BIT(SIGNAL_SETXID)))

/* Above the descriptors that a program expects, and below the usual limit. */
enum { SAVED_ERROR_DESCRIPTOR = 512 };

static struct {
    const char *suppressions;
    int (*is_turned_off)(void);
    struct way_out way_out;
    int error_descriptor;
    bool has_finished; /* changed by errands, which take turns */
} checks = {.error_descriptor = STDERR_FILENO};

void checks_init(void)
{
    if (!checks_are_possible())
        return;
    suspects_init();
    ledger_init();
    lost_init();
    reporter_init();
}

bool checks_follow_processes(void)
{
    return checks_are_on() && reporter_is_listening();
}

static void write_path(struct record *record, const char *path)
{
    struct text whole = TEXT(PATH_MAX);
    text_add(&whole, path);
    if (strchr(path, '/'))
        environment_make_absolute(whole.bytes);
    record_line(record, "path");
    record_string(record, whole.bytes, PATH_MAX);
}

struct announcement {
    const char *event, *path;
    char *const *command;
    pid_t child;
};

/* An exec that is given a bad address must fail with EFAULT, and has nothing to announce. */
static bool is_readable(const struct announcement *announcement)
{
    uintptr_t word = 0;
    for (char *const *place = announcement->command; place; place = word ? place + 1 : NULL)
        if (!look_copy_in(&word, (uintptr_t)place, sizeof word) || (word && !look_is_string(word)))
            return false;
    return !announcement->path || look_is_string((uintptr_t)announcement->path);
}

static void announce(void *data)
{
    const struct announcement *announcement = data;
    struct delivery delivery;
    if (!is_readable(announcement) ||
        !reporter_open(&delivery, announcement->event, announcement->command))
        return;
    if (announcement->child) {
        record_line(&delivery.record, "child");
        record_number(&delivery.record, (uint64_t)announcement->child);
    }
    if (announcement->path)
        write_path(&delivery.record, announcement->path);
    reporter_close(&delivery, false);
}

/* The listener may keep us waiting, so the thread blocks signals and does not become busy. */
void checks_run_aside(void (*body)(void *data), void *data)
{
    const os_sigset blocked = mask_block_more(PROGRAM_SIGNALS);
    aside_run(current_thread, body, data);
    os_sigmask(SIG_UNBLOCK, blocked);
}

void checks_announce(const char *event, const char *path, char *const *command, pid_t child)
{
    if (checks_follow_processes())
        checks_run_aside(announce, &(struct announcement){event, path, command, child});
}

/* LeakSanitizer's hooks, which a program may define. Only one that is linked with -rdynamic exports
 * them. */
const char *exported_suppressions(void) __asm__("__lsan_default_suppressions")
    __attribute__((weak));
int exported_turned_off(void) __asm__("__lsan_is_turned_off") __attribute__((weak));

static void find_hooks(void)
{
    struct wanted_function hooks[] = {
        {"__lsan_default_suppressions", (void *)exported_suppressions},
        {"__lsan_is_turned_off", (void *)exported_turned_off}};
    symbols_find_functions(hooks, COUNT_OF(hooks));
    const char *(*default_suppressions)(void) = hooks[0].address;
    checks.suppressions = default_suppressions ? default_suppressions() : NULL;
    checks.is_turned_off = hooks[1].address;
}

static void learn_way_out(void *(*find_in_libc)(const char *name))
{
    static const char *const names[COUNT_OF(checks.way_out.functions)] = {
        "exit", "quick_exit", "raise", "kill", "abort", "__assert_fail", "__assert_perror_fail"};
    struct way_out *way = &checks.way_out;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        way->functions[i] = (uintptr_t)find_in_libc(names[i]);
    struct module libc;
    if (module_find((uintptr_t)find_in_libc("gnu_get_libc_version"), &libc))
        way->libc = libc.range;
    way->own_code = module_of_library();
}

void checks_start(struct thread *self, void *(*find_in_libc)(const char *name))
{
    if (!checks_are_on())
        return;
    checks_announce("start", NULL, NULL, 0);
    learn_way_out(find_in_libc);
    actions_watch_signals(FATAL_SIGNALS);
    find_hooks();

    thread_begin_busy(self);
    capture_note_module(getauxval(AT_ENTRY));
    thread_end_busy(self);
}

void checks_note_fork(bool threads_stayed_behind)
{
    if (!ledger.entries)
        return;
    checks.has_finished = false;
    ledger_begin_generation(threads_stayed_behind);
    if (policy->runs_in_rounds)
        rounds_reset();
    checks_announce("fork", NULL, NULL, 0);
}

void checks_set_root(struct thread *self, struct range range, bool is_root)
{
    thread_begin_busy(self);
    const bool changed = added_roots_set(range, is_root);
    thread_end_busy(self);
    if (!changed)
        report("there is no memory to note a root region");
}

void checks_save_standard_error(void)
{
    if (!checks_are_on() || reporter_is_listening() || checks.error_descriptor != STDERR_FILENO)
        return;
    const long copy = os_syscall(SYS_fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, SAVED_ERROR_DESCRIPTOR);
    if (copy >= 0)
        checks.error_descriptor = (int)copy;
}

/* After a cycle. Returns NULL, or why it could not. */
static const char *gather(struct totals *totals)
{
    const os_sigset admitted = faults_admit();
    tables_begin_reading();
    added_roots_scan(cycle_tracer());
    const bool were_gathered = findings_gather(cycle_tracer(), totals);
    tables_end_reading();
    faults_shut_out(admitted);
    return were_gathered ? NULL : "there was no memory to examine the leaks";
}

static void write_outcome(struct record *record, const char *obstacle, struct totals totals)
{
    /* Beside an allocator of the program's own, to find nothing proves nothing. */
    if (!obstacle && !totals.blocks)
        obstacle = binding_own_allocator();
    record_text(record, "unchecked", obstacle);
    if (obstacle || !totals.blocks)
        return;
    record_text(record, "note", binding_own_allocator());
    if (!checks_are_on())
        record_text(record, "note",
                    "without leaks=1 there are no stacks, and sizes are rounded up; with sample, "
                    "'gleaner ctl PID heap' has the stacks");
    record_text(record, "suppressions", checks.suppressions);
    findings_write(record);
}

void checks_examine_running(struct record *record)
{
    struct totals totals = {0};
    const char *obstacle = runner_try(facilities_barrier(), &policy_confirm);
    if (!obstacle) {
        os_sleep(EPOCH);
        obstacle = runner_try(facilities_barrier(), &policy_confirm);
    }
    if (!obstacle)
        obstacle = gather(&totals);
    write_outcome(record, obstacle, totals);

    struct gleaner_stats stats;
    stats_read(&stats);
    if (!checks_are_on()) {
        record_line(record, "reclaimed");
        record_number(record, stats.reclaimed_bytes);
        record_number(record, stats.reclaimed_blocks);
    }
}

struct check {
    struct thread *self;
    bool may_run_cycles;
    bool is_last, is_turned_off;
    int signal;
    bool found_leaks;
};

static void report_without_command(struct totals totals)
{
    struct text message = TEXT(256);
    text_add_decimal(&message, totals.bytes);
    text_add(&message, " bytes leaked in ");
    text_add_decimal(&message, totals.blocks);
    text_add(&message, " blocks, and the gleaner command could not report them");
    report(message.bytes);
}

static enum judgement deliver(const struct check *check, const char *obstacle, struct totals totals)
{
    struct delivery delivery;
    if (!reporter_open(&delivery, check->is_last ? "exit" : "check", NULL))
        return NOT_JUDGED;
    if (check->signal) {
        record_line(&delivery.record, "signal");
        record_number(&delivery.record, (uint64_t)check->signal);
    }
    write_outcome(&delivery.record, obstacle, totals);
    return reporter_close(&delivery, totals.blocks || !check->is_last);
}

static const char *find_suspects(void)
{
    entrusted_doubt_all();
    return runner_try(BARRIER_NONE, policy);
}

static void run_check(void *data)
{
    struct check *check = data;
    if (checks.has_finished)
        return;
    checks.has_finished = check->is_last;
    if (policy->runs_in_rounds) {
        if (check->is_last)
            rounds_finish(check->may_run_cycles, check->signal);
        return;
    }

    struct totals totals = {0};
    const char *obstacle = NULL;
    if (check->is_turned_off)
        obstacle = "the program's __lsan_is_turned_off said so";
    else if (!check->may_run_cycles)
        obstacle = "a task that shares its memory is unknown to libc";
    else
        obstacle = find_suspects();
    if (!obstacle)
        obstacle = gather(&totals);
    if (obstacle)
        totals = (struct totals){0};
    const bool is_clean = !obstacle && !totals.blocks && !binding_own_allocator();
    if (!reporter_is_listening() && (check->is_turned_off || is_clean))
        return;

    const enum judgement judgement = deliver(check, obstacle, totals);
    if (judgement == NOT_JUDGED && totals.blocks && !reporter_is_listening())
        report_without_command(totals);
    check->found_leaks = totals.blocks && judgement != JUDGED_CLEAN;
}

/* An errand that could not have a thread of its own runs on the program's. */
static void run_errand(bool may_run_cycles, void *data)
{
    struct check *check = data;
    check->may_run_cycles = may_run_cycles;
    aside_run(current_thread, run_check, check);
}

/* A signal may find a pointer in any register, and in the red zone. */
static void find_frontier(void *data)
{
    const struct check *check = data;
    const os_sigset admitted = faults_admit();
    stacks_set_frontier(check->self, unwinder_find_frontier(&checks.way_out, !check->signal));
    faults_shut_out(admitted);
}

static bool check_now(struct thread *self, struct check check)
{
    if (!checks_are_on() || !self || self->busy || self->lent || self->tid != os_tid())
        return false;
    check.is_turned_off = !check.signal && checks.is_turned_off && checks.is_turned_off();
    check.self = self;
    thread_begin_busy(self);
    aside_run(self, find_frontier, &check);
    thread_end_busy(self);
    const int error_descriptor =
        reporter_is_listening() ? WORKER_WITHOUT_DESCRIPTORS : checks.error_descriptor;
    errand_run(self, &(struct errand){run_errand, &check, error_descriptor}, options.markers > 0);
    stacks_set_frontier(self, (struct frontier){0});
    return check.found_leaks;
}

bool checks_run_now(struct thread *self)
{
    return check_now(self, (struct check){0});
}

/* A forked child keeps its status, on which its parent's work may depend. */
int checks_finish(struct thread *self, int status)
{
    const bool fails = check_now(self, (struct check){.is_last = true}) && (status & 0xff) == 0 &&
                       !reporter_is_listening() && ledger.generation == 0;
    return fails ? (int)options.exit_code : status;
}

void checks_finish_by_signal(struct thread *self, int signal)
{
    check_now(self, (struct check){.is_last = true, .signal = signal});
}
