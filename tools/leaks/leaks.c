/* gleaner leaks: its options. */
#include "leaks.h"

#include "common/arguments.h"
#include "common/words.h"
#include "findings/suppressions.h"
#include "hunt.h"
#include "review/review.h"
#include "supervision/supervisor.h"

static struct settings settings;
static struct hunt hunt = {.settings = &settings, .wait_seconds = USUAL_WAIT_SECONDS};

static const char description[] =
    "Run PROGRAM, check it and every process that it starts for leaks and misuse of the heap,\n"
    "and write one report. A PROGRAM that fails keeps its own status; otherwise a finding, or a\n"
    "process that could not be checked, gives 23.";

static void take_wait(const char *value)
{
    hunt.wait_seconds = review_number("wait", value, MOST_WAIT_SECONDS);
}

static void take_reachable(const char *value G_GNUC_UNUSED)
{
    hunt.shows_reachable = true;
}

/* The library's own `exit_code` and `suppressions` count for the report too. */
static char **read_options(int argc, char **argv)
{
    settings_inherit(&settings);
    const uint64_t inherited = settings.parsed.exit_code;
    review_exit_code = (int)inherited;
    char **operands = arguments_parse(&leaks_command, argc, argv, &settings);
    if (settings.parsed.exit_code != inherited)
        review_exit_code = (int)settings.parsed.exit_code;
    else if (review_exit_code != (int)inherited)
        settings_set(&settings, "exit_code", words_format("%d", review_exit_code));
    if (*settings.parsed.suppressions)
        suppressions_load(settings.parsed.suppressions);
    return operands;
}

static const struct command_option options[] = {
    {"wait", "SECONDS", "2", "how long to wait for processes that outlive PROGRAM", take_wait},
    {"show-reachable", NULL, NULL,
     "count what is still allocated at exit as leaked, and name what keeps it", take_reachable},
    {0}};

static int execute(int argc, char **argv)
{
    hunt.command = read_options(argc, argv);
    if (!hunt.command[0])
        arguments_reject(&leaks_command, "no program given");
    return hunt_run(&hunt);
}

const struct command leaks_command = {
    .name = "leaks",
    .arguments = "[OPTIONS] [--] PROGRAM [ARGUMENT]...",
    .summary = "write one leak report for a program and all that it starts",
    .description = description,
    .options = options,
    .shared_options = review_options,
    .execute = execute};
