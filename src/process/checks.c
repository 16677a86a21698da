#include "process/checks.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "barrier/facilities.h"
#include "binding/binding.h"
#include "collector/cycle.h"
#include "collector/errand.h"
#include "collector/runner.h"
#include "heap/tables.h"
#include "leaks/added_roots.h"
#include "leaks/bookkeeping.h"
#include "leaks/definitions.h"
#include "leaks/errors.h"
#include "leaks/findings.h"
#include "leaks/lost.h"
#include "leaks/suspects.h"
#include "options/environment.h"
#include "os/clock.h"
#include "os/report.h"
#include "os/syscall.h"
#include "process/events.h"
#include "process/hooks.h"
#include "process/reporter.h"
#include "process/rounds.h"
#include "profile/keepers.h"
#include "profile/reachable.h"
#include "roots/entrusted.h"
#include "roots/stacks.h"
#include "signals/actions.h"
#include "sites/capture.h"
#include "threads/aside.h"
#include "threads/faults.h"
#include "threads/worker.h"

/* How long a pointer may be hidden from a running program's check, at least. */
#define EPOCH (100 * MILLISECOND)

/* Above the descriptors that a program expects, and below the usual limit. */
enum { SAVED_ERROR_DESCRIPTOR = 512 };

static struct {
    bool is_under_valgrind;
    struct way_out way_out;
    int error_descriptor;

    /* Changed by errands, which take turns. */
    bool has_judged_leaks, has_finished;
} checks = {.error_descriptor = STDERR_FILENO};

void checks_init(void)
{
    if (!checks_are_possible())
        return;
    suspects_init();
    ledger_init();
    lost_init();
    reporter_init();
    if (checks_are_on() && options.reachable)
        keepers_init();
    const char *preloaded = environment_find("LD_PRELOAD");
    checks.is_under_valgrind = preloaded && strstr(preloaded, "vgpreload_core");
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

static void tell_bad_free(struct thread *self);

void checks_start(struct thread *self, void *(*find_in_libc)(const char *name))
{
    if (!checks_are_on())
        return;
    events_announce("start", NULL, NULL, 0);
    learn_way_out(find_in_libc);
    actions_watch_signals(FATAL_SIGNALS);
    hooks_find();
    bookkeeping_on_bad_free(tell_bad_free);

    thread_begin_busy(self);
    capture_note_module(getauxval(AT_ENTRY));
    thread_end_busy(self);
}

void checks_note_fork(bool threads_stayed_behind)
{
    if (!ledger.entries)
        return;
    checks.has_judged_leaks = checks.has_finished = false;
    errors_forget();
    ledger_begin_generation(threads_stayed_behind);
    if (policy->runs_in_rounds)
        rounds_reset();
    events_announce("fork", NULL, NULL, 0);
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

struct outcome {
    const char *obstacle; /* to finding leaks */
    struct totals lost;
    size_t reachable_blocks;
};

/* Beside another allocator, to find nothing proves nothing. */
static const char *other_allocator(void)
{
    return checks.is_under_valgrind ? "it runs under Valgrind, which takes its calls of malloc"
                                    : binding_own_allocator();
}

static bool has_blocks(const struct outcome *outcome)
{
    return outcome->lost.blocks || outcome->reachable_blocks;
}

static bool is_clean(const struct outcome *outcome)
{
    return !outcome->obstacle && !has_blocks(outcome) && !other_allocator() && !errors_any();
}

static void write_errors(struct record *record)
{
    definitions_begin();
    hooks_write(record);
    errors_write(record);
}

static void write_leaks(struct record *record, const struct outcome *outcome)
{
    if (outcome->obstacle || !outcome->lost.blocks)
        record_text(record, "unchecked", outcome->obstacle ? outcome->obstacle : other_allocator());
    if (outcome->reachable_blocks)
        reachable_write(record);
    if (!outcome->lost.blocks)
        return;
    record_text(record, "note", other_allocator());
    if (!checks_are_on())
        record_text(record, "note",
                    "without leaks=1 there are no stacks, and sizes are rounded up; with sample, "
                    "'gleaner ctl PID heap' has the stacks");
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
    write_errors(record);
    write_leaks(record, &(struct outcome){.obstacle = obstacle,
                                          .lost = obstacle ? (struct totals){0} : totals});

    struct gleaner_stats stats;
    stats_read(&stats);
    if (!checks_are_on()) {
        record_line(record, "reclaimed");
        record_number(record, stats.reclaimed_bytes);
        record_number(record, stats.reclaimed_blocks);
    }
}

enum occasion {
    ON_REQUEST,
    IN_PLACE_OF_EXIT, /* which then looks for errors alone */
    BEFORE_EXEC,      /* errors alone */
    AT_BAD_FREE,      /* those that are known */
    AT_END,
};

struct check {
    enum occasion occasion;
    int signal;
    struct thread *self;
    bool may_run_cycles, is_turned_off;
    struct verdict verdict;
};

static void report_without_command(const struct outcome *outcome)
{
    struct text message = TEXT(256);
    text_add_decimal(&message, outcome->lost.bytes);
    text_add(&message, " bytes leaked in ");
    text_add_decimal(&message, outcome->lost.blocks);
    text_add(&message, errors_any() ? " blocks, the heap was misused," : " blocks,");
    text_add(&message, " and the gleaner command could not report them");
    report(message.bytes);
}

static struct verdict deliver(const struct check *check, bool seeks_leaks,
                              const struct outcome *outcome)
{
    const bool is_request = check->occasion == ON_REQUEST;
    const char *event = !seeks_leaks ? "errors" : is_request ? "check" : "exit";
    struct delivery delivery;
    if (!reporter_open(&delivery, event, NULL))
        return (struct verdict){0};
    if (check->signal) {
        record_line(&delivery.record, "signal");
        record_number(&delivery.record, (uint64_t)check->signal);
    }
    write_errors(&delivery.record);
    if (seeks_leaks && check->is_turned_off)
        record_text(&delivery.record, "off", "the program's __lsan_is_turned_off said so");
    else if (seeks_leaks)
        write_leaks(&delivery.record, outcome);
    return reporter_close(&delivery, !is_clean(outcome) || is_request);
}

/* The cycle also audits the guards and the quarantine. */
static const char *find_suspects(const struct check *check)
{
    if (!check->may_run_cycles)
        return "a task that shares its memory is unknown to libc";
    entrusted_doubt_all();
    if (check->occasion == AT_END)
        entrusted_forget_messages();
    return runner_try(BARRIER_NONE, policy);
}

static struct outcome examine(const struct check *check, bool seeks_leaks)
{
    /* A forked child would take as long over its parent's heap as over its own. */
    if (check->occasion == AT_BAD_FREE || (check->occasion == BEFORE_EXEC && ledger.generation))
        return (struct outcome){0};
    struct outcome outcome = {.obstacle = find_suspects(check)};
    if (!seeks_leaks || check->is_turned_off)
        return (struct outcome){0};
    if (!outcome.obstacle)
        outcome.obstacle = gather(&outcome.lost);
    if (!outcome.obstacle && options.reachable && checks.has_judged_leaks &&
        !reachable_gather(cycle_tracer(), &outcome.reachable_blocks))
        outcome.obstacle = "there was no memory to list the reachable blocks";
    return outcome.obstacle ? (struct outcome){.obstacle = outcome.obstacle} : outcome;
}

static void run_check(void *data)
{
    struct check *check = data;
    const bool is_last_word = check->occasion == IN_PLACE_OF_EXIT || check->occasion == AT_END;
    const bool seeks_leaks =
        check->occasion == ON_REQUEST || (is_last_word && !checks.has_judged_leaks);
    if (checks.has_finished && check->occasion != AT_BAD_FREE)
        return;
    checks.has_finished |= check->occasion == AT_END;
    checks.has_judged_leaks |= is_last_word;
    if (policy->runs_in_rounds) {
        if (check->occasion == AT_END)
            rounds_finish(check->may_run_cycles, check->signal);
        return;
    }

    const struct outcome outcome = examine(check, seeks_leaks);
    if (seeks_leaks ? is_clean(&outcome) && !reporter_is_listening() : !errors_any())
        return;
    check->verdict = deliver(check, seeks_leaks, &outcome);
    if (check->verdict.judgement != NOT_JUDGED || !(outcome.lost.blocks || errors_any()))
        return;
    check->verdict.judgement = errors_any() ? JUDGED_FAULTY : JUDGED_LEAKY;
    if (!reporter_is_listening())
        report_without_command(&outcome);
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

static struct verdict check_now(struct thread *self, struct check check)
{
    if (!checks_are_on() || !self || self->busy || self->lent || self->tid != os_tid())
        return (struct verdict){0};
    check.is_turned_off = !check.signal && check.occasion != AT_BAD_FREE && hooks_turn_off_leaks();
    check.self = self;
    thread_begin_busy(self);
    aside_run(self, find_frontier, &check);
    thread_end_busy(self);
    const int error_descriptor =
        reporter_is_listening() ? WORKER_WITHOUT_DESCRIPTORS : checks.error_descriptor;
    errand_run(self, &(struct errand){run_errand, &check, error_descriptor}, options.markers > 0);
    stacks_set_frontier(self, (struct frontier){0});
    return check.verdict;
}

bool checks_run_now(struct thread *self)
{
    const enum judgement judgement =
        check_now(self, (struct check){.occasion = ON_REQUEST}).judgement;
    return judgement == JUDGED_LEAKY || judgement == JUDGED_FAULTY;
}

/* A forked child that has only leaked keeps its status, on which its parent's work may depend. */
static int status_after(struct verdict verdict, int status)
{
    const bool fails =
        verdict.judgement == JUDGED_FAULTY ||
        ((verdict.judgement == JUDGED_LEAKY || verdict.judgement == JUDGED_UNCHECKED) &&
         ledger.generation == 0);
    if (!fails || (status & 0xff) || reporter_is_listening())
        return status;
    return verdict.has_status && options.exit_code == EXIT_LEAKS ? verdict.status
                                                                 : (int)options.exit_code;
}

int checks_judge_leaks(struct thread *self)
{
    return status_after(check_now(self, (struct check){.occasion = IN_PLACE_OF_EXIT}), 0);
}

int checks_prepare_for_exec(struct thread *self)
{
    if (policy->runs_in_rounds || (ledger.generation && !errors_any()))
        return 0;
    return status_after(check_now(self, (struct check){.occasion = BEFORE_EXEC}), 0);
}

/* The process may be killed before its last check, or may have had it. */
static void tell_bad_free(struct thread *self)
{
    if (!reporter_is_listening() && !checks.has_finished)
        return;
    const int status = status_after(check_now(self, (struct check){.occasion = AT_BAD_FREE}), 0);
    if (status)
        os_syscall(SYS_exit_group, status);
}

int checks_finish(struct thread *self, int status)
{
    return status_after(check_now(self, (struct check){.occasion = AT_END}), status);
}

void checks_finish_by_signal(struct thread *self, int signal)
{
    check_now(self, (struct check){.occasion = AT_END, .signal = signal});
}
