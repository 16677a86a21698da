#include "review.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/destination.h"
#include "common/message.h"
#include "findings/baseline.h"
#include "findings/selection.h"
#include "findings/suppressions.h"
#include "formats/format.h"
#include "options/options.h"
#include "outputs.h"
#include "profiles/growth.h"
#include "profiles/views.h"
#include "symbols/debuginfo.h"

#define ALL_FORMAT_NAMES (&FORMAT_TABLE(FORMAT_BAR_AND_NAME) "|pprof"[1])

static struct {
    struct baseline *baseline;
    format_writer *text; /* what stands for the text format */
    bool generate, verbose, allows_unchecked, has_exit_code;
} chosen = {.text = format_text};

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
    outputs_take_format(value);
    if (!format_find(value) && !view_find(value))
        die(EXIT_GLEANER_FAILED, "bad value '%s' for --format: expected %s", value,
            ALL_FORMAT_NAMES);
}

static void take_baseline(const char *value)
{
    if (!chosen.baseline)
        chosen.baseline = baseline_new();
    struct reader reader = reader_of_file(value);
    reader_insist(value, baseline_read(chosen.baseline, &reader));
    reader_free(&reader);
}

static void take_new_baseline(const char *value)
{
    outputs_add(value, "baseline");
}

void review_choose_exit_code(int status)
{
    chosen.has_exit_code = true;
    review_exit_code = status;
}

static void take_exit_code(const char *value)
{
    review_choose_exit_code(review_number("exit-code", value, UINT8_MAX));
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

static void take_lenient(const char *value G_GNUC_UNUSED)
{
    chosen.allows_unchecked = true;
}

static void take_strict(const char *value G_GNUC_UNUSED)
{
    chosen.allows_unchecked = false;
}

static void take_project(const char *value G_GNUC_UNUSED)
{
    selection_narrow(CIRCLE_PROJECT, "--project");
}

const struct command_option review_options[] = {
    {"format", ALL_FORMAT_NAMES, "the output's extension, or text",
     "how the report is written; 'gleaner report' reads JSON back; pprof is for profiles",
     take_format},
    {"output", "FILE", "standard error; for a profile, standard output",
     "where the report goes; - is standard output, and %p is the pid; may be repeated",
     outputs_take_path},
    {"suppressions", "FILE", NULL,
     "hide the leaks that match, in LeakSanitizer's or Valgrind's syntax; may be repeated",
     suppressions_load},
    {"project", NULL, NULL, "hide the leaks of the system's programs, such as the compiler",
     take_project},
    {"only", "PATTERN", NULL, "hide the leaks of programs with other names; may be repeated",
     selection_only},
    {"skip", "PATTERN", NULL, "hide the leaks of programs with such names; may be repeated",
     selection_skip},
    {"gen-suppressions", NULL, NULL, "write suppressions for the leaks in place of the text report",
     take_generate},
    {"baseline", "FILE", NULL, "show and fail on only the leaks that this baseline or report lacks",
     take_baseline},
    {"write-baseline", "FILE", NULL, "also write the leaks there as a baseline", take_new_baseline},
    {"exit-code", "N", "23", "the status for leaks, errors and what was not checked",
     take_exit_code},
    {"allow-unchecked", NULL, NULL, "pass even if a process could not be checked", take_lenient},
    {"fail-unchecked", NULL, NULL, "undo --allow-unchecked", take_strict},
    {"debug-dir", "DIRECTORY", NULL, "look there for separate debug files, before /usr/lib/debug",
     take_debug_directory},
    {"verbose", NULL, NULL, "leave no leak, frame or command out of the text report", take_verbose},
    {0}};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name. */
#define FOR_EACH_OUTPUT(output)                                                     \
    for (const struct output *output = (const struct output *)outputs_list()->data; \
         (output) < (const struct output *)outputs_list()->data + outputs_list()->len; (output)++)
/* NOLINTEND(bugprone-macro-parentheses) */

void review_replace_text(format_writer *writer)
{
    chosen.text = writer;
}

static format_writer *writer_for(const struct output *output)
{
    format_writer *writer = format_find(output->format);
    if (writer && writer != format_text)
        return writer;
    return chosen.generate ? format_suppressions : chosen.text;
}

void review_prepare(void)
{
    FOR_EACH_OUTPUT (output) {
        if (output->is_chosen && !format_find(output->format))
            die(EXIT_GLEANER_FAILED, "a leak report cannot be %s: its formats are %s",
                output->format, FORMAT_NAMES);
        if (chosen.generate && writer_for(output) != format_suppressions && !output->path)
            die(EXIT_GLEANER_FAILED,
                "with this format --gen-suppressions writes to standard error, "
                "so the report needs --output");
        destination_check(output->path);
    }
}

bool review_has_findings(struct process *process)
{
    if (chosen.baseline && process->leaks->len)
        baseline_apply(chosen.baseline, &(GPtrArray){.pdata = (void *[]){process}, .len = 1});
    for (guint i = 0; i < process->leaks->len; i++) {
        const struct leak *leak = process->leaks->pdata[i];
        if (!leak->known && !suppressions_hide_leak(process, leak))
            return true;
    }
    for (guint i = 0; i < process->errors->len; i++)
        if (!suppressions_hide_error(process, &g_array_index(process->errors, struct error, i)))
            return true;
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

/* A failure to write to standard error is ignored: the exit status still gives the verdict. */
static bool write_or_show(const char *path, format_writer *format, const struct findings *findings)
{
    if (write_to(path, format, findings) || !path)
        return true;
    warning("cannot write the report to '%s', so it follows here: %s", path, strerror(errno));
    write_to(NULL, format, findings);
    return false;
}

static bool write_outputs(const struct findings *findings)
{
    bool are_written = true, is_shown = false, has_suppressions = false;
    FOR_EACH_OUTPUT (output) {
        are_written &= write_or_show(output->path, writer_for(output), findings);
        is_shown |= !output->path || strcmp(output->path, "-") == 0;
        has_suppressions |= writer_for(output) == format_suppressions;
    }
    if (chosen.generate && !has_suppressions)
        write_to(NULL, format_suppressions, findings);
    else if (are_written && !is_shown && isatty(STDERR_FILENO))
        fprintf(stderr, "gleaner: %s\n", findings->summary);
    return are_written;
}

/* As LeakSanitizer does, for each process with a finding whose options have log_path. */
static bool write_own_logs(const GArray *points)
{
    bool are_written = true;
    for (guint i = 0; i < points->len; i++) {
        const struct point *point = &g_array_index(points, struct point, i);
        if (!point->has_findings || !point->process->wishes.log_path)
            continue;
        struct report *own = report_new();
        g_ptr_array_set_free_func(own->processes, NULL);
        g_ptr_array_add(own->processes, (void *)point->process);
        struct findings findings = findings_gather(own);
        are_written &= write_or_show(point->process->wishes.log_path, format_text, &findings);
        findings_free(&findings);
        report_free(own);
    }
    return are_written;
}

static bool is_worth_showing(const struct findings *findings)
{
    const struct point *failure = verdict_first_failure(findings->points);
    return failure && !(failure->has_findings && failure->process->wishes.log_path);
}

struct judgement review_finish(struct report *report, bool is_quiet)
{
    report->allows_unchecked = chosen.allows_unchecked;
    selection_apply(report);
    suppressions_apply(report);
    if (chosen.baseline) {
        baseline_apply(chosen.baseline, report->processes);
        baseline_note_stale(chosen.baseline, report->processes);
    }
    struct findings findings = findings_gather(report);
    const bool heeds_wishes = !chosen.has_exit_code && review_exit_code == EXIT_LEAKS;
    const struct point *failure = verdict_first_failure(findings.points);
    struct judgement judgement = {
        .status = verdict_status(findings.points, review_exit_code, heeds_wishes),
        .has_failed = failure,
        .has_leaks = findings.leaks->len,
        .has_errors = findings.errors->len};
    bool is_written = write_own_logs(findings.points);
    if (!is_quiet || is_worth_showing(&findings))
        is_written &= write_outputs(&findings);
    if (!is_written)
        judgement.status = EXIT_GLEANER_FAILED;
    findings_free(&findings);
    report_free(report);
    return judgement;
}

static const char *path_or_standard(const struct output *output)
{
    return output->path ? output->path : "-";
}

const char *review_prepare_plain(void)
{
    const struct output *output = &g_array_index(outputs_list(), struct output, 0);
    if (outputs_list()->len > 1)
        die(EXIT_GLEANER_FAILED, "several outputs are for leaks and profiles");
    if (output->is_chosen && strcmp(output->format, "json") != 0)
        die(EXIT_GLEANER_FAILED, "--format is for leaks and profiles");
    const char *path = path_or_standard(output);
    const int obstacle = destination_replace_obstacle(path);
    if (obstacle)
        die(EXIT_GLEANER_FAILED, "cannot write to '%s': %s", path, strerror(obstacle));
    return path;
}

void review_prepare_profile(void)
{
    if (chosen.baseline || chosen.generate)
        die(EXIT_GLEANER_FAILED, "--baseline and --gen-suppressions are for leaks; to compare two "
                                 "profiles, use 'gleaner report --since'");
    FOR_EACH_OUTPUT (output) {
        const char *path = path_or_standard(output);
        if (output->is_chosen && !view_find(output->format))
            die(EXIT_GLEANER_FAILED, "a profile cannot be %s: its formats are " VIEW_NAMES,
                output->format);
        if (view_find(output->format) == view_pprof && strcmp(path, "-") == 0 &&
            isatty(STDOUT_FILENO))
            die(EXIT_GLEANER_FAILED, "pprof's format is not for a terminal; give --output");
        destination_check(path);
    }
}

void review_show_profile(struct profile *profile)
{
    profile_tidy(profile);
    FOR_EACH_OUTPUT (output) {
        view_writer *view = view_find(output->format);
        const struct page page = page_open(path_or_standard(output), chosen.verbose);
        if (page.stream)
            (view ? view : view_text)(&page, profile);
        if (!page.stream || !destination_close(page.stream))
            die(EXIT_GLEANER_FAILED, "cannot write the profile to '%s': %s",
                path_or_standard(output), strerror(errno));
    }
}

void review_show_growth(const struct profile *before, const struct profile *after)
{
    struct profile *growth = growth_between(before, after, chosen.verbose);
    review_show_profile(growth);
    profile_free(growth);
}
