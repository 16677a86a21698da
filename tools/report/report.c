/* gleaner report: shows saved reports as one, or the raw record of a process that reports alone. */
#include "report.h"

#include <unistd.h>

#include "common/arguments.h"
#include "common/input.h"
#include "common/message.h"
#include "findings/inherited.h"
#include "findings/saved.h"
#include "review/review.h"
#include "symbols/symbols.h"

static bool is_raw;

static const char description[] =
    "Merge reports that were saved with --format=json, and show them in any format.\n"
    "Leaks give the status 23.";

static void take_raw(const char *value G_GNUC_UNUSED)
{
    is_raw = true;
}

static struct process *read_record(void)
{
    g_autoptr(GString) text = input_read(STDIN_FILENO, RECORD_MOST_MEBIBYTES, "the raw record");
    struct record record;
    const char *problem = symbols_parse_record(&record, text, getppid());
    if (problem)
        die(EXIT_GLEANER_FAILED, "standard input: %s", problem);
    inherited_drop(record.process);
    return record.process;
}

static const struct command_option options[] = {
    {"raw", NULL, NULL, "read the library's raw record from standard input, in place of reports",
     take_raw},
    {0}};

static int execute(int argc, char **argv)
{
    char **operands = arguments_parse(&report_command, argc, argv, NULL);
    if (is_raw == (operands[0] != NULL))
        arguments_reject(&report_command, is_raw ? "--raw takes no file" : "no report given");
    review_prepare();

    struct report *report = report_new();
    if (is_raw)
        g_ptr_array_add(report->processes, read_record());
    for (; *operands; operands++)
        saved_load(report, *operands);
    return review_finish(report, is_raw);
}

const struct command report_command = {.name = "report",
                                       .arguments = "[OPTIONS] REPORT.json...",
                                       .summary =
                                           "merge saved leak reports, and show them in any format",
                                       .description = description,
                                       .options = options,
                                       .shared_options = review_options,
                                       .execute = execute};
