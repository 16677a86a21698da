/* gleaner leaks: runs a process tree with the library looking for leaks, and makes one report. */
#include <stdlib.h>
#include <sys/wait.h>

#include "command/arguments.h"
#include "command/diagnosis.h"
#include "command/library.h"
#include "command/message.h"
#include "command/program.h"
#include "inherited.h"
#include "review.h"
#include "supervisor.h"
#include "suppressions.h"
#include "symbols.h"

enum { MOST_WAIT_SECONDS = 86400 };

static int wait_seconds = 2;

static const char description[] =
    "Run PROGRAM, check it and every process that it starts for leaks as they end, and write\n"
    "one report. A PROGRAM that fails keeps its own status; otherwise leaks give 23.";

static void take_wait(const char *value)
{
    wait_seconds = review_number("wait", value, MOST_WAIT_SECONDS);
}

static bool take_record(int sender, const GString *text, void *tracker)
{
    struct record record;
    const char *problem = symbols_parse_record(&record, text, sender);
    if (problem) {
        tracker_add_unreadable(tracker, sender, problem);
        return false;
    }
    suppressions_adopt(record.process, sender);
    bool has_leaks = review_has_leaks(record.process);
    tracker_add(tracker, sender, &record);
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
        settings_set(settings, "exit_code", formatted("%d", review_exit_code));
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
    struct library library = library_find();
    if (!library.path)
        die(EXIT_GLEANER_FAILED, "%s", library.problem);

    struct supervision supervision = {.path = program_require(operands[0]),
                                      .arguments = operands,
                                      .wait_seconds = wait_seconds,
                                      .tracker = tracker_new()};
    library_preload(diagnose(supervision.path).outlook == OUTLOOK_CONFLICT ? NULL : library.path);
    settings_set(&settings, "leaks", "1");
    supervision.listener = listener_open(take_record, supervision.tracker);
    settings_set(&settings, "reporter", listener_address(supervision.listener));
    settings_export(&settings);

    struct outcome outcome = supervise(&supervision);
    listener_close(supervision.listener);
    struct report *report = tracker_finish(supervision.tracker, outcome.some_remain);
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
