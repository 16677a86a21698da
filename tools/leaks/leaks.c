/* gleaner leaks: runs a process tree with the library looking for leaks, and makes one report. */
#include "leaks.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/arguments.h"
#include "findings/inherited.h"
#include "findings/suppressions.h"
#include "review/review.h"
#include "supervision/supervisor.h"
#include "symbols/symbols.h"

static int wait_seconds = 2;

static const char description[] =
    "Run PROGRAM, check it and every process that it starts for leaks as they end, and write\n"
    "one report. A PROGRAM that fails keeps its own status; otherwise leaks give 23.";

static void take_wait(const char *value)
{
    wait_seconds = review_number("wait", value, MOST_WAIT_SECONDS);
}

static bool take_record(int sender, const GString *text, void *roster)
{
    struct record record;
    const char *problem = symbols_parse_record(&record, text, sender);
    if (problem) {
        roster_add_unreadable(roster, sender, problem);
        return false;
    }
    suppressions_adopt(record.process, sender);
    bool has_leaks = review_has_leaks(record.process);
    roster_add(roster, sender, &record);
    return has_leaks;
}

/* The library's own `exit_code` and `suppressions` count for the report too. */
static char **read_options(int argc, char **argv, struct settings *settings)
{
    settings_inherit(settings);
    const uint64_t inherited = settings->parsed.exit_code;
    review_exit_code = (int)inherited;
    char **operands = arguments_parse(&leaks_command, argc, argv, settings);
    if (settings->parsed.exit_code != inherited)
        review_exit_code = (int)settings->parsed.exit_code;
    else if (review_exit_code != (int)inherited)
        settings_set(settings, "exit_code", g_strdup_printf("%d", review_exit_code));
    if (*settings->parsed.suppressions)
        suppressions_load(settings->parsed.suppressions);
    return operands;
}

static const struct command_option options[] = {
    {"wait", "SECONDS", "2", "how long to wait for processes that outlive PROGRAM", take_wait},
    {0}};

static int execute(int argc, char **argv)
{
    struct settings settings;
    char **operands = read_options(argc, argv, &settings);
    if (!operands[0])
        arguments_reject(&leaks_command, "no program given");
    review_prepare();
    settings_set(&settings, "leaks", "1");

    struct roster *roster = roster_new();
    const struct outcome outcome = supervise(&(struct supervision){.arguments = operands,
                                                                   .settings = &settings,
                                                                   .wait_seconds = wait_seconds,
                                                                   .handle = take_record,
                                                                   .context = roster,
                                                                   .roster = roster});
    struct report *report = roster_finish(roster, outcome.some_remain);
    inherited_keep_once(report);
    int verdict = review_finish(report, false);

    if (WIFSIGNALED(outcome.wait_status))
        supervisor_imitate(WTERMSIG(outcome.wait_status));
    return WEXITSTATUS(outcome.wait_status) ? WEXITSTATUS(outcome.wait_status) : verdict;
}

const struct command leaks_command = {
    .name = "leaks",
    .arguments = "[OPTIONS] [--] PROGRAM [ARGUMENT]...",
    .summary = "write one leak report for a program and all that it starts",
    .description = description,
    .options = options,
    .shared_options = review_options,
    .execute = execute};
