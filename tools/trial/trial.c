/* gleaner trial: runs a process tree with the library watching the blocks that it judges lost, and
 * gives a verdict. */
#include "trial.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/arguments.h"
#include "common/destination.h"
#include "common/message.h"
#include "review/review.h"
#include "symbols/symbols.h"
#include "writers.h"

enum { EXIT_TRIAL_FAILED = 23, EXIT_TRIAL_INCONCLUSIVE = 24 };

static struct {
    trial_writer *format;
    const char *output, *plan;
    int wait_seconds;
    bool verbose;
} chosen = {.wait_seconds = 2};

/* Where the records go. */
struct inbox {
    struct roster *roster;
    struct evidence evidence;
};

static const char description[] =
    "Run PROGRAM and all that it starts, reclaim nothing, and watch whether blocks that were\n"
    "judged lost are used again. A PROGRAM that fails keeps its own status; otherwise a trial\n"
    "that passes gives 0, one that fails 23, and one that is inconclusive 24.";

static trial_writer *find_format(const char *name)
{
    if (strcmp(name, "json") == 0)
        return trial_write_json;
    return strcmp(name, "text") == 0 ? trial_write_text : NULL;
}

static void take_format(const char *value)
{
    chosen.format = find_format(value);
    if (!chosen.format)
        die(EXIT_GLEANER_FAILED, "bad value '%s' for --format: expected text|json", value);
}

static void take_output(const char *value)
{
    chosen.output = destination_expand(value);
}

static void take_plan(const char *value)
{
    chosen.plan = destination_expand(value);
}

static void take_wait(const char *value)
{
    chosen.wait_seconds = review_number("wait", value, MOST_WAIT_SECONDS);
}

static void take_verbose(const char *value G_GNUC_UNUSED)
{
    chosen.verbose = true;
}

static const struct command_option options[] = {
    {"format", "text|json", "the output's extension, or text", "how the report is written",
     take_format},
    {"output", "FILE", "standard error",
     "where the report goes; - is standard output, and %p is the pid", take_output},
    {"write-plan", "FILE", NULL,
     "save the sites that leaked and were never used again, for 'gleaner run --plan'", take_plan},
    {"wait", "SECONDS", "2", "how long to wait for processes that outlive PROGRAM", take_wait},
    {"verbose", NULL, NULL, "leave no place, frame or command out of the text report",
     take_verbose},
    {0}};

/* A trial may take hours, so what could not be written afterwards ends the command now. */
static void prepare_files(void)
{
    const char *extension = chosen.output ? strrchr(chosen.output, '.') : NULL;
    if (!chosen.format && extension)
        chosen.format = find_format(extension + 1);
    if (!chosen.format)
        chosen.format = trial_write_text;
    destination_check(chosen.output);
    if (!chosen.plan)
        return;
    const int obstacle = destination_replace_obstacle(chosen.plan);
    if (obstacle)
        die(EXIT_GLEANER_FAILED, "cannot write the plan to '%s': %s", chosen.plan,
            strerror(obstacle));
    g_autofree char *plan = g_canonicalize_filename(chosen.plan, NULL);
    g_autofree char *output = chosen.output ? g_canonicalize_filename(chosen.output, NULL) : NULL;
    if (g_strcmp0(plan, output) == 0)
        arguments_reject(&trial_command, "--output and --write-plan name the same file");
}

static bool take_record(int sender, const GString *text, void *context)
{
    struct inbox *inbox = context;
    struct record record;
    const char *problem = symbols_parse_record(&record, text, sender);
    if (problem) {
        evidence_add_unreadable(&inbox->evidence, sender);
        roster_add_unreadable(inbox->roster, sender, problem);
    } else {
        evidence_add(&inbox->evidence, sender, &record);
        roster_add(inbox->roster, sender, &record);
    }
    return false;
}

/* The results refer to the evidence, and both last until the command exits. */
static const struct results *run(char **operands, struct settings *settings)
{
    static struct inbox inbox;
    static struct results results;
    inbox = (struct inbox){.roster = roster_new(), .evidence = evidence_new()};
    /* A leak check's last record would be taken for the end of the trial. */
    if (settings->parsed.leaks)
        settings_set(settings, "leaks", "0");
    settings_set(settings, "trial", "1");
    const struct outcome outcome =
        supervise(&(struct supervision){.arguments = operands,
                                        .settings = settings,
                                        .wait_seconds = chosen.wait_seconds,
                                        .handle = take_record,
                                        .context = &inbox,
                                        .roster = inbox.roster});
    results =
        results_gather(&inbox.evidence, roster_finish(inbox.roster, outcome.some_remain), &outcome);
    return &results;
}

static bool write_to(const char *path, trial_writer *format, const struct results *results,
                     const struct saved_plan *plan)
{
    const struct page page = page_open(path, chosen.verbose);
    if (!page.stream)
        return false;
    format(&page, results, plan);
    return destination_close(page.stream);
}

/* Returns whether each file that was asked for has been written. */
static bool write_files(const struct results *results)
{
    const struct saved_plan plan =
        chosen.plan ? plan_save(chosen.plan, results) : (struct saved_plan){0};
    const bool written = write_to(chosen.output, chosen.format, results, &plan);
    /* A failure to write to standard error is ignored: the exit status still gives the verdict. */
    if (!written && chosen.output) {
        warning("cannot write the report to '%s', so it follows here: %s", chosen.output,
                strerror(errno));
        write_to(NULL, chosen.format, results, &plan);
        return false;
    }
    if (chosen.output && strcmp(chosen.output, "-") != 0 && isatty(STDERR_FILENO))
        write_to(NULL, trial_write_summary, results, &plan);
    return !chosen.plan || plan.path;
}

static int execute(int argc, char **argv)
{
    static const int statuses[] = {[VERDICT_PASSED] = EXIT_SUCCESS,
                                   [VERDICT_FAILED] = EXIT_TRIAL_FAILED,
                                   [VERDICT_INCONCLUSIVE] = EXIT_TRIAL_INCONCLUSIVE};
    struct settings settings;
    settings_inherit(&settings);
    char **operands = arguments_parse(&trial_command, argc, argv, &settings);
    if (!operands[0])
        arguments_reject(&trial_command, "no program given");
    prepare_files();
    const struct results *results = run(operands, &settings);
    const bool written = write_files(results);

    if (!results->program_failed)
        return written ? statuses[results->verdict] : EXIT_GLEANER_FAILED;
    if (WIFSIGNALED(results->wait_status))
        supervisor_imitate(WTERMSIG(results->wait_status));
    return WEXITSTATUS(results->wait_status);
}

const struct command trial_command = {
    .name = "trial",
    .arguments = "[OPTIONS] [--] PROGRAM [ARGUMENT]...",
    .summary = "find out whether it is safe to collect in a program, and write a plan",
    .description = description,
    .options = options,
    .execute = execute};
