#include "review.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/destination.h"
#include "common/message.h"
#include "findings/baseline.h"
#include "findings/saved.h"
#include "findings/suppressions.h"
#include "formats/format.h"
#include "options/options.h"
#include "profiles/growth.h"
#include "profiles/views.h"
#include "symbols/debuginfo.h"

#define ALL_FORMAT_NAMES (&FORMAT_TABLE(FORMAT_BAR_AND_NAME) "|pprof"[1])

static struct {
    const char *format_name;
    format_writer *format;
    view_writer *view;
    const char *output;
    struct report *earlier; /* what the baseline is made from */
    struct baseline *baseline;
    bool generate, verbose, strict;
} chosen;

int review_exit_code = EXIT_LEAKS;

int review_number(const char *option, const char *value, int most)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(value, 10, 0, (guint64)most, &number, NULL))
        die(EXIT_GLEANER_FAILED, "bad value '%s' for --%s: expected a whole number from 0 to %d",
            value, option, most);
    return (int)number;
}

static void take_format(const char *value)
{
    chosen.format_name = value;
    if (!format_find(value) && !view_find(value))
        die(EXIT_GLEANER_FAILED, "bad value '%s' for --format: expected %s", value,
            ALL_FORMAT_NAMES);
}

static void take_output(const char *value)
{
    chosen.output = destination_expand(value);
}

static void take_baseline(const char *value)
{
    if (!chosen.earlier)
        chosen.earlier = report_new();
    saved_load(chosen.earlier, value);
}

static void take_exit_code(const char *value)
{
    review_exit_code = review_number("exit-code", value, UINT8_MAX);
}

static void take_debug_directory(const char *value)
{
    if (!g_file_test(value, G_FILE_TEST_IS_DIR) || strchr(value, ':'))
        die(EXIT_GLEANER_FAILED,
            "bad value '%s' for --debug-dir: expected a directory, without a colon", value);
    debuginfo_search(value);
}

static void take_generate(const char *value G_GNUC_UNUSED)
{
    chosen.generate = true;
}

static void take_verbose(const char *value G_GNUC_UNUSED)
{
    chosen.verbose = true;
}

static void take_strict(const char *value G_GNUC_UNUSED)
{
    chosen.strict = true;
}

const struct command_option review_options[] = {
    {"format", ALL_FORMAT_NAMES, "the output's extension, or text",
     "how the report is written; 'gleaner report' reads JSON back; pprof is for profiles",
     take_format},
    {"output", "FILE", "standard error; for a profile, standard output",
     "where the report goes; - is standard output, and %p is the pid", take_output},
    {"suppressions", "FILE", NULL,
     "hide the leaks that match, in LeakSanitizer's or Valgrind's syntax; may be repeated",
     suppressions_load},
    {"only", "PATTERN", NULL,
     "hide the leaks of programs with other names, such as the compiler; may be repeated",
     suppressions_only},
    {"skip", "PATTERN", NULL, "hide the leaks of programs with such names; may be repeated",
     suppressions_skip},
    {"gen-suppressions", NULL, NULL, "write suppressions for the leaks in place of the text report",
     take_generate},
    {"baseline", "REPORT.json", NULL, "show and fail on only the leaks that this report lacks",
     take_baseline},
    {"exit-code", "N", "23", "the status for leaks", take_exit_code},
    {"fail-unchecked", NULL, NULL, "give that status also if a process could not be checked",
     take_strict},
    {"debug-dir", "DIRECTORY", NULL, "look there for separate debug files, before /usr/lib/debug",
     take_debug_directory},
    {"verbose", NULL, NULL, "leave no leak, frame or command out of the text report", take_verbose},
    {0}};

static const char *format_name(void)
{
    const char *extension = chosen.output ? strrchr(chosen.output, '.') : NULL;
    return chosen.format_name ? chosen.format_name : extension ? extension + 1 : "";
}

void review_prepare(void)
{
    chosen.format = format_find(format_name());
    if (!chosen.format && chosen.format_name)
        die(EXIT_GLEANER_FAILED, "a leak report cannot be %s: its formats are %s",
            chosen.format_name, FORMAT_NAMES);
    if (!chosen.format || chosen.format == format_text)
        chosen.format = chosen.generate ? format_suppressions : format_text;
    if (chosen.generate && chosen.format != format_suppressions && !chosen.output)
        die(EXIT_GLEANER_FAILED, "with this format --gen-suppressions writes to standard error, so "
                                 "the report needs --output");
    if (chosen.earlier)
        chosen.baseline = baseline_new(chosen.earlier);
    suppressions_load_from_environment();
    destination_check(chosen.output);
}

bool review_has_leaks(struct process *process)
{
    if (chosen.baseline && process->leaks->len)
        baseline_apply(chosen.baseline, &(GPtrArray){.pdata = (void *[]){process}, .len = 1});
    for (guint i = 0; i < process->leaks->len; i++) {
        const struct leak *leak = process->leaks->pdata[i];
        if (!leak->known && !suppressions_hide(process, leak))
            return true;
    }
    return false;
}

static bool write_to(const char *path, format_writer *format, const struct findings *findings)
{
    const struct page page = page_open(path, chosen.verbose);
    if (!page.stream)
        return false;
    format(&page, findings);
    return destination_close(page.stream);
}

static bool write_report(const struct findings *findings)
{
    const bool written = write_to(chosen.output, chosen.format, findings);
    /* A failure to write to standard error is ignored: the exit status still gives the verdict. */
    if (!written && chosen.output) {
        warning("cannot write the report to '%s', so it follows here: %s", chosen.output,
                strerror(errno));
        write_to(NULL, chosen.format, findings);
        return false;
    }
    if (chosen.generate && chosen.format != format_suppressions)
        write_to(NULL, format_suppressions, findings);
    else if (chosen.output && strcmp(chosen.output, "-") != 0 && isatty(STDERR_FILENO))
        fprintf(stderr, "gleaner: %s\n", findings->summary);
    return true;
}

int review_finish(struct report *report, bool quiet)
{
    g_assert(chosen.format);
    suppressions_apply(report);
    if (chosen.baseline)
        baseline_apply(chosen.baseline, report->processes);
    struct findings findings = findings_gather(report);
    bool leaks = findings.leaks->len > 0, unchecked = findings.unchecked->len > 0;
    int status = leaks || (chosen.strict && unchecked) ? review_exit_code : EXIT_SUCCESS;
    if (leaks || unchecked || !quiet) {
        const bool written = write_report(&findings);
        if (!written)
            status = EXIT_GLEANER_FAILED;
    }
    findings_free(&findings);
    return status;
}

const char *review_prepare_plain(void)
{
    if (chosen.format_name && strcmp(chosen.format_name, "json") != 0)
        die(EXIT_GLEANER_FAILED, "--format is for leaks and profiles");
    const char *output = chosen.output ? chosen.output : "-";
    const int obstacle = destination_replace_obstacle(output);
    if (obstacle)
        die(EXIT_GLEANER_FAILED, "cannot write to '%s': %s", output, strerror(obstacle));
    return output;
}

void review_prepare_profile(void)
{
    chosen.view = view_find(format_name());
    if (!chosen.view && chosen.format_name)
        die(EXIT_GLEANER_FAILED, "a profile cannot be %s: its formats are " VIEW_NAMES,
            chosen.format_name);
    if (chosen.earlier || chosen.generate)
        die(EXIT_GLEANER_FAILED, "--baseline and --gen-suppressions are for leaks; to compare two "
                                 "profiles, use 'gleaner report --since'");
    chosen.view = chosen.view ? chosen.view : view_text;
    chosen.output = chosen.output ? chosen.output : "-";
    if (chosen.view == view_pprof && strcmp(chosen.output, "-") == 0 && isatty(STDOUT_FILENO))
        die(EXIT_GLEANER_FAILED, "pprof's format is not for a terminal; give --output");
    destination_check(chosen.output);
}

void review_show_profile(struct profile *profile)
{
    g_assert(chosen.view);
    profile_tidy(profile);
    const struct page page = page_open(chosen.output, chosen.verbose);
    if (page.stream)
        chosen.view(&page, profile);
    if (!page.stream || !destination_close(page.stream))
        die(EXIT_GLEANER_FAILED, "cannot write the profile to '%s': %s", chosen.output,
            strerror(errno));
}

void review_show_growth(const struct profile *before, const struct profile *after)
{
    struct profile *growth = growth_between(before, after, chosen.verbose);
    review_show_profile(growth);
    profile_free(growth);
}
