/* gleaner compare: runs a program under several allocators, and shows them side by side. */
#include "compare.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "common/arguments.h"
#include "common/destination.h"
#include "common/message.h"
#include "formats.h"
#include "launch/diagnosis.h"
#include "launch/library.h"
#include "launch/program.h"

#define USUAL_RUNS 3
#define USUAL_TIMEOUT 600
enum { LONGEST_TIMEOUT = 1000000 };

struct document {
    const char *path; /* NULL if it is not wanted; "-" for standard output */
    void (*write)(const struct comparison *comparison, FILE *stream);
};

static struct comparison comparison = {.rounds = USUAL_RUNS, .job.timeout = USUAL_TIMEOUT};
static struct document json = {.write = comparison_write_json};
static struct document html = {.write = comparison_write_html};
static const char *contender_list;

static const char description[] =
    "Run PROGRAM under each allocator in turn, several times and with the same standard\n"
    "input, and show time, memory, pauses and whether the output was the same.\n"
    "A crash or a timeout is a result: the exit status is still 0.\n"
    "The library's options apply to Gleaner's rows.";

static void take_runs(const char *value)
{
    guint64 runs;
    if (!g_ascii_string_to_unsigned(value, 10, 1, MOST_RUNS, &runs, NULL))
        die(EXIT_GLEANER_FAILED, "--runs takes a number from 1 to %d, not '%s'", MOST_RUNS, value);
    comparison.rounds = runs;
}

static void take_timeout(const char *value)
{
    char *end;
    const double seconds = strtod(value, &end);
    if (end == value || *end || !(seconds >= 0 && seconds <= (double)LONGEST_TIMEOUT))
        die(EXIT_GLEANER_FAILED, "--timeout takes seconds from 0 to %d, not '%s'", LONGEST_TIMEOUT,
            value);
    comparison.job.timeout = seconds;
}

static void take_with(const char *value)
{
    contender_list = value;
}

static void take_json(const char *value)
{
    json.path = value;
}

static void take_html(const char *value)
{
    html.path = value;
}

static void take_keep_output(const char *value)
{
    comparison.kept_directory = value;
}

static const struct command_option options[] = {
    {"runs", "N", G_STRINGIFY(USUAL_RUNS),
     "runs under each allocator, at most " G_STRINGIFY(MOST_RUNS), take_runs},
    {"with", "LIST", "glibc,boehm,gleaner",
     "any of glibc, boehm, boehm-incremental, gleaner, gleaner-uffd, and paths of\n"
     "      other malloc libraries, with commas between",
     take_with},
    {"timeout", "SECONDS", G_STRINGIFY(USUAL_TIMEOUT), "end a run that takes longer; 0 for never",
     take_timeout},
    {"json", "FILE", NULL, "write every figure there; - is standard output, without the table",
     take_json},
    {"html", "FILE", NULL, "write a page with charts there; - likewise", take_html},
    {"keep-output", "DIRECTORY", NULL, "keep what each run printed there", take_keep_output},
    {0}};

static bool takes_standard_output(const struct document *document)
{
    return document->path && strcmp(document->path, "-") == 0;
}

/* Returns whether all went well. */
static bool write_document(const struct document *document)
{
    if (!document->path)
        return true;
    FILE *stream = destination_open(document->path);
    if (stream) {
        document->write(&comparison, stream);
        if (destination_close(stream))
            return true;
    }
    warning("cannot write the report to '%s': %s", document->path, strerror(errno));
    return false;
}

/* Checks the output files before the runs, so that a mistake does not waste them. */
static void prepare_files(void)
{
    if (json.path && html.path && strcmp(json.path, html.path) == 0)
        die(EXIT_GLEANER_FAILED, "--json and --html both name '%s'", json.path);
    const char *directory = comparison.kept_directory;
    const int result = directory ? g_mkdir_with_parents(directory, 0777) : 0;
    if (result != 0)
        die(EXIT_GLEANER_FAILED, "cannot make the directory '%s': %s", directory, strerror(errno));
    if (json.path)
        destination_check(json.path);
    if (html.path)
        destination_check(html.path);
}

static void warn_of_what_would_mislead(void)
{
    const struct diagnosis diagnosis = diagnose(comparison.job.path);
    for (const struct concern *concern = diagnosis.concerns; concern->problem; concern++)
        warning("%s. %s", concern->problem, concern->advice);
    library_preload(NULL);
    if (getenv("LD_PRELOAD"))
        warning("every run also has LD_PRELOAD=%s", getenv("LD_PRELOAD"));
    if (*comparison.settings.parsed.stats)
        warning("%s will not be written, since the comparison takes the statistics; use --json",
                comparison.settings.parsed.stats);
}

/* Returns the exit status. */
static int report(void)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison.result_count; i++)
        if (comparison.results[i].run_count)
            comparison.results[count++] = comparison.results[i];
    comparison.result_count = count;
    if (!count)
        return EXIT_SUCCESS;

    comparison_summarize(&comparison);
    /* The files come first: whoever reads the table may have gone. */
    const bool json_written = write_document(&json), html_written = write_document(&html);
    if (!takes_standard_output(&json) && !takes_standard_output(&html))
        comparison_write_table(&comparison, stdout);
    return json_written && html_written ? EXIT_SUCCESS : EXIT_GLEANER_FAILED;
}

static int execute(int argc, char **argv)
{
    static struct contender contenders[MOST_CONTENDERS];
    settings_inherit(&comparison.settings);
    comparison.job.arguments = arguments_parse(&compare_command, argc, argv, &comparison.settings);
    if (!comparison.job.arguments[0])
        arguments_reject(&compare_command, "no program given");
    comparison.result_count = contenders_parse(contender_list, contenders);
    for (size_t i = 0; i < comparison.result_count; i++)
        comparison.results[i].contender = &contenders[i];
    comparison.job.path = program_require(comparison.job.arguments[0]);
    prepare_files();
    warn_of_what_would_mislead();
    settings_export(&comparison.settings);
    comparison.job.input = input_capture();

    comparison_run(&comparison);
    const int status = report();
    if (comparison.interruption) {
        fflush(stdout);
        raise(comparison.interruption);
        return EXIT_GLEANER_FAILED;
    }
    return status;
}

const struct command compare_command = {.name = "compare",
                                        .arguments = "[OPTIONS] [--] PROGRAM [ARGUMENT]...",
                                        .summary = "glibc, Boehm and Gleaner side by side",
                                        .description = description,
                                        .options = options,
                                        .execute = execute};
