#include "results.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "common/words.h"

/* Sums of losses, with an index from their keys. */
struct tally {
    GPtrArray *sums;
    GHashTable *index;
};

static struct tally tally_new(void)
{
    return (struct tally){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
}

static void tally_add(struct tally *tally, const char *key, const struct loss *loss)
{
    struct loss *sum = g_hash_table_lookup(tally->index, key);
    if (!sum) {
        sum = g_memdup2(loss, sizeof *loss);
        g_hash_table_insert(tally->index, (char *)key, sum);
        g_ptr_array_add(tally->sums, sum);
        return;
    }
    amount_add(&sum->amount, loss->amount);
    sum->watched = limited_sum(sum->watched, loss->watched);
    loss_add_use(sum, loss->touch, loss->used_at);
}

static int larger_first(const void *left, const void *right)
{
    const struct loss *const *one = left, *const *other = right;
    return ((*one)->amount.bytes < (*other)->amount.bytes) -
           ((*one)->amount.bytes > (*other)->amount.bytes);
}

static GPtrArray *tally_finish(struct tally *tally)
{
    g_hash_table_unref(tally->index);
    g_ptr_array_sort(tally->sums, larger_first);
    return tally->sums;
}

/* A plan knows a module by its build, so a use in one copy must count for the copies at other
 * paths. */
static const char *key_of(const struct site_key *site)
{
    return words_format("%" PRIu64 " %" PRIu64 " %" PRIu64 " %s %s", site->offset, site->height,
                        site->slot, site->build, *site->build ? "" : site->path);
}

/* Returns the losses of all processes, the largest first. */
static GPtrArray *list_losses(const struct evidence *evidence)
{
    GPtrArray *losses = g_ptr_array_new();
    for (guint i = 0; i < evidence->snapshots->len; i++) {
        const struct snapshot *snapshot = evidence->snapshots->pdata[i];
        for (guint j = 0; j < snapshot->process->losses->len; j++)
            g_ptr_array_add(losses, &g_array_index(snapshot->process->losses, struct loss, j));
    }
    g_ptr_array_sort(losses, larger_first);
    return losses;
}

static void merge(struct results *results, const struct evidence *evidence)
{
    g_autoptr(GPtrArray) losses = list_losses(evidence);
    struct tally sites = tally_new(), hidden = tally_new(), lost = tally_new();
    for (guint i = 0; i < losses->len; i++) {
        const struct loss *loss = losses->pdata[i];
        tally_add(&sites, key_of(&loss->site), loss);
        amount_add(&results->judged, loss->amount);
        results->watched = limited_sum(results->watched, loss->watched);
    }
    for (guint i = 0; i < losses->len; i++) {
        struct loss loss = *(const struct loss *)losses->pdata[i];
        const struct loss *site = g_hash_table_lookup(sites.index, key_of(&loss.site));
        if (loss.touch == TOUCH_NONE)
            loss_add_use(&loss, site->touch, site->used_at);
        tally_add(loss.touch == TOUCH_NONE ? &lost : &hidden, loss.stack->place, &loss);
    }
    results->sites = tally_finish(&sites);
    results->hidden = tally_finish(&hidden);
    results->lost = tally_finish(&lost);
}

static void count_processes(struct results *results, const struct evidence *evidence,
                            struct report *report)
{
    g_autoptr(GHashTable) tested = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < evidence->snapshots->len; i++) {
        const struct snapshot *snapshot = evidence->snapshots->pdata[i];
        struct process *process = snapshot->process;
        results->cycles = limited_sum(results->cycles, process->cycles);
        if (process->cycles && !process->unchecked)
            g_hash_table_add(tested, GINT_TO_POINTER(process->pid));
        /* The roster knows only how the last program of a process fared. */
        if (process->unchecked && snapshot->has_execed)
            g_ptr_array_add(report->processes, process);
    }
    results->tested_processes = g_hash_table_size(tested);
    results->processes = findings_gather(report);
}

static void add_reason(struct results *results, const char *reason)
{
    g_ptr_array_add(results->reasons, (char *)reason);
}

/* Adds one reason for each kind of gap, which names the first process that has it. */
static void explain_gaps(struct results *results, const struct evidence *evidence)
{
    enum { COMMAND_WIDTH = 60 };
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < evidence->snapshots->len; i++) {
        const struct snapshot *snapshot = evidence->snapshots->pdata[i];
        const char *gap = snapshot_gap(snapshot), *command = snapshot->process->command;
        if (gap && g_hash_table_add(told, (char *)gap))
            add_reason(results,
                       words_format("a process %s (pid %d%s%s)", gap, snapshot->process->pid,
                                    *command ? ", " : "", words_shorten(command, COMMAND_WIDTH)));
    }
    results->has_gaps = g_hash_table_size(told) > 0;
}

static const char *explain_idleness(const struct results *results)
{
    if (results->sites->len)
        return "nothing was put to the test: none of the lost blocks could be watched";
    if (results->cycles)
        return "nothing was put to the test: no block was judged lost";
    return "nothing was put to the test: no cycle ran";
}

static void judge(struct results *results, const struct evidence *evidence)
{
    if (results->hidden->len)
        add_reason(results, words_format("blocks from %s were used after they were judged lost",
                                         words_count(results->hidden->len, "place")));
    if (!results->has_loaded)
        add_reason(results, "the program did not load Gleaner");
    else if (!results->watched && !results->hidden->len)
        add_reason(results, explain_idleness(results));
    explain_gaps(results, evidence);
    if (results->hidden->len)
        results->verdict = VERDICT_FAILED;
    else
        results->verdict = results->reasons->len ? VERDICT_INCONCLUSIVE : VERDICT_PASSED;
}

/* Returns whether a program brings this signal on itself. */
static bool is_own_fault(int signal_number)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL,  SIGFPE,  SIGABRT,
                                 SIGTRAP, SIGSYS, SIGPIPE, SIGXCPU, SIGXFSZ};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if (faults[i] == signal_number)
            return true;
    return false;
}

/* `last` is the program's own last snapshot, or NULL. */
static bool has_failed(const struct outcome *outcome, const struct snapshot *last)
{
    if (WIFEXITED(outcome->wait_status)) {
        /* A shell, and many a daemon, tells by its status which signal ended it. */
        const int status = WEXITSTATUS(outcome->wait_status);
        return status != 0 && sigismember(&outcome->passed_on, status - SHELL_SIGNAL_BASE) != 1;
    }
    const int signal_number = WTERMSIG(outcome->wait_status);
    if (sigismember(&outcome->passed_on, signal_number) == 1)
        return false;
    const bool was_announced = last && last->is_final && last->process->signal == signal_number;
    return !was_announced || is_own_fault(signal_number);
}

struct results results_gather(const struct evidence *evidence, struct report *report,
                              const struct outcome *outcome)
{
    const struct snapshot *program = evidence_find(evidence, outcome->pid);
    struct results results = {.reasons = g_ptr_array_new(),
                              .has_loaded = program != NULL,
                              .wait_status = outcome->wait_status,
                              .program_failed = has_failed(outcome, program)};
    merge(&results, evidence);
    count_processes(&results, evidence, report);
    judge(&results, evidence);
    return results;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {[VERDICT_PASSED] = "passed",
                                        [VERDICT_FAILED] = "failed",
                                        [VERDICT_INCONCLUSIVE] = "inconclusive"};
    return names[verdict];
}
