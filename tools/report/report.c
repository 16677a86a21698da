/* gleaner report: shows saved reports or profiles as one, or the raw record of a process that
 * reports alone. */
#include "report.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/arguments.h"
#include "common/input.h"
#include "common/message.h"
#include "findings/inherited.h"
#include "findings/sanitizer.h"
#include "findings/saved.h"
#include "profiles/stored.h"
#include "review/review.h"
#include "symbols/symbols.h"

static bool is_raw;
static struct profile *earlier;

static const char description[] =
    "Merge leak reports or heap profiles that were saved with --format=json, and show them\n"
    "in any format. Leaks, errors, and runs that failed or were not checked give the status 23.";

static void take_raw(const char *value G_GNUC_UNUSED)
{
    is_raw = true;
}

static void load_profile(struct profile *profile, const char *path, struct reader *reader)
{
    reader_insist(path, stored_read(profile, reader));
    if (profile->is_difference && earlier)
        reader_insist(path, "it is a difference already, and --since needs two profiles");
}

static void take_since(const char *path)
{
    struct reader reader = reader_of_file(path);
    earlier = earlier ? earlier : profile_new();
    load_profile(earlier, path, &reader);
    reader_free(&reader);
}

/* Standard input is a socket if the library has started us. docs/record.md has the answers. */
static void answer(struct judgement judgement, bool has_wish)
{
    const int verdict = judgement.has_errors   ? 'e'
                        : judgement.has_leaks  ? '1'
                        : judgement.has_failed ? 'u'
                                               : '0';
    const unsigned char bytes[] = {(unsigned char)verdict, (unsigned char)judgement.status};
    send(STDIN_FILENO, bytes, has_wish ? 2 : 1, MSG_NOSIGNAL);
}

static int show_record(void)
{
    g_autoptr(GString) text = input_read(STDIN_FILENO, RECORD_MOST_MEBIBYTES, "the raw record");
    struct record record;
    const char *problem = symbols_parse_record(&record, text, getppid());
    if (problem)
        die(EXIT_GLEANER_FAILED, "standard input: %s", problem);
    if (record.event == EVENT_PROFILE) {
        if (record.process->unchecked)
            die(EXIT_GLEANER_FAILED, "%s", record.process->unchecked);
        review_prepare_profile();
        struct profile *profile = profile_new();
        profile_add_process(profile, record.process);
        review_show_profile(profile);
        process_free(record.process);
        profile_free(profile);
        return EXIT_SUCCESS;
    }
    review_prepare();
    inherited_drop(record.process);
    sanitizer_adopt(record.process, 0);
    const bool has_wish = record.process->wishes.has_status;
    struct report *report = report_new();
    g_ptr_array_add(report->processes, record.process);
    const struct judgement judgement = review_finish(report, true);
    answer(judgement, has_wish);
    return judgement.status;
}

/* The first file says whether they are profiles. */
static int show_files(char **paths)
{
    struct report *report = report_new();
    struct profile *profile = earlier ? profile_new() : NULL;
    for (char **path = paths; *path; path++) {
        struct reader reader = reader_of_file(*path);
        if (path == paths && !profile && stored_is_profile(&reader))
            profile = profile_new();
        if (profile)
            load_profile(profile, *path, &reader);
        else
            reader_insist(*path, saved_read(report, &reader));
        reader_free(&reader);
    }
    if (!profile) {
        review_prepare();
        sanitizer_load_own(NULL);
        return review_finish(report, false).status;
    }
    report_free(report);
    review_prepare_profile();
    if (earlier)
        review_show_growth(earlier, profile);
    else
        review_show_profile(profile);
    profile_free(profile);
    return EXIT_SUCCESS;
}

static const struct command_option options[] = {
    {"since", "BEFORE.json", NULL, "show what has grown since this earlier profile", take_since},
    {"raw", NULL, NULL, "read the library's raw record from standard input, in place of reports",
     take_raw},
    {0}};

static int execute(int argc, char **argv)
{
    char **operands = arguments_parse(&report_command, argc, argv, NULL);
    if (is_raw ? operands[0] || earlier : !operands[0])
        arguments_reject(&report_command, is_raw ? "--raw takes no file" : "no report given");
    return is_raw ? show_record() : show_files(operands);
}

const struct command report_command = {.name = "report",
                                       .arguments = "[OPTIONS] REPORT.json...",
                                       .summary =
                                           "merge or compare saved leak reports and profiles",
                                       .description = description,
                                       .options = options,
                                       .shared_options = review_options,
                                       .execute = execute};
