/* gleaner compare: runs a program under several allocators, and shows them side by side. */
#include "compare.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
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
#define USUAL_READY_TIMEOUT 60
#define USUAL_STOP_TIMEOUT 10
enum { LONGEST_TIMEOUT = 1000000 };

struct document {
    const char *path; /* NULL if it is not wanted; "-" for standard output */
    void (*write)(const struct comparison *comparison, FILE *stream);
};

static struct comparison comparison = {.rounds = USUAL_RUNS,
                                       .job.timeout = USUAL_TIMEOUT,
                                       .service = {.ready_timeout = NAN, .stop_timeout = NAN}};
static struct document json = {.write = comparison_write_json};
static struct document html = {.write = comparison_write_html};
static const char *contender_list;

static const char description[] =
    "Run PROGRAM under each allocator in turn, several times and with the same standard\n"
    "input, and show time, memory, pauses and whether the output was the same.\n"
    "For a program that is written for libgc, boehm is the program as it is, and gleaner is\n"
    "'gleaner run --gc'.\n"
    "With --ready and --client, PROGRAM is a server that is started and stopped for each run.\n"
    "A crash or a timeout is a result: the exit status is still 0.\n"
    "The library's options apply to Gleaner's rows.";

static void take_runs(const char *value)
{
    guint64 runs;
    if (!g_ascii_string_to_unsigned(value, 10, 1, MOST_RUNS, &runs, NULL))
        die(EXIT_GLEANER_FAILED, "--runs takes a number from 1 to %d, not '%s'", MOST_RUNS, value);
    comparison.rounds = runs;
}

static double parse_seconds(const char *option, const char *value)
{
    char *end;
    const double seconds = strtod(value, &end);
    if (end == value || *end || !(seconds >= 0 && seconds <= (double)LONGEST_TIMEOUT))
        die(EXIT_GLEANER_FAILED, "--%s takes seconds from 0 to %d, not '%s'", option,
            LONGEST_TIMEOUT, value);
    return seconds;
}

static const char *parse_command(const char *option, const char *value)
{
    if (!value[strspn(value, " \t\n")])
        die(EXIT_GLEANER_FAILED, "--%s takes a command for the shell, and it is empty", option);
    return value;
}

static void take_timeout(const char *value)
{
    comparison.job.timeout = parse_seconds("timeout", value);
}

static void take_ready(const char *value)
{
    comparison.service.ready = parse_command("ready", value);
}

static void take_client(const char *value)
{
    comparison.service.client = parse_command("client", value);
}

static void take_ready_timeout(const char *value)
{
    comparison.service.ready_timeout = parse_seconds("ready-timeout", value);
}

static void take_stop_timeout(const char *value)
{
    comparison.service.stop_timeout = parse_seconds("stop-timeout", value);
}

static void take_with(const char *value)
{
    contender_list = value;
}

static void take_gc(const char *value)
{
    (void)value;
    comparison.ground = GROUND_LIBGC;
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
    {"gc", NULL, NULL,
     "PROGRAM starts one that is written for libgc; not needed if it is one itself", take_gc},
    {"ready", "COMMAND", NULL, "for a server: a shell command that succeeds once it is ready",
     take_ready},
    {"client", "COMMAND", NULL,
     "for a server: the shell command whose time and output are compared", take_client},
    {"ready-timeout", "SECONDS", G_STRINGIFY(USUAL_READY_TIMEOUT),
     "how long a server may take to get ready, within --timeout; 0 for no limit",
     take_ready_timeout},
    {"stop-timeout", "SECONDS", G_STRINGIFY(USUAL_STOP_TIMEOUT),
     "how long a server has between SIGTERM and SIGKILL", take_stop_timeout},
    {0}};

/* Checks the options for a server, and gives the limits that were left out their defaults. */
static void settle_service(struct service *service)
{
    if (!service->ready != !service->client)
        arguments_reject(&compare_command, "a server needs both --ready and --client");
    if (!service->client && !(isnan(service->ready_timeout) && isnan(service->stop_timeout)))
        arguments_reject(&compare_command,
                         "--ready-timeout and --stop-timeout need --ready and --client");
    if (isnan(service->stop_timeout))
        service->stop_timeout = USUAL_STOP_TIMEOUT;
    if (isnan(service->ready_timeout))
        service->ready_timeout = USUAL_READY_TIMEOUT;
    const double limit = comparison.job.timeout;
    if (limit > 0 && (service->ready_timeout == 0 || service->ready_timeout > limit))
        service->ready_timeout = limit;
}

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

static void choose_ground(const struct libgc_use *use)
{
    if (use->kind == LIBGC_UNUSED)
        return;
    const char *obstacle = libgc_obstacle(use);
    if (obstacle && comparison.ground == GROUND_LIBGC)
        die(EXIT_GLEANER_FAILED, "--gc cannot work: %s", obstacle);
    if (obstacle)
        warning("Gleaner cannot stand in for libgc: %s", obstacle);
    comparison.ground = obstacle ? GROUND_FIXED_LIBGC : GROUND_LIBGC;
}

static void warn_of_what_would_mislead(const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < comparison.result_count; i++)
        if (comparison.results[i].contender->replaces_libgc)
            libgc_warn_of_lacks(&diagnosis->libgc, comparison.results[i].contender->library);
    for (const struct concern *concern = diagnosis->concerns; concern->problem; concern++)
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
    settle_service(&comparison.service);
    comparison.job.path = program_require(comparison.job.arguments[0]);
    const struct diagnosis diagnosis = diagnose(comparison.job.path);
    choose_ground(&diagnosis.libgc);
    comparison.result_count = contenders_parse(contender_list, comparison.ground, contenders);
    for (size_t i = 0; i < comparison.result_count; i++)
        comparison.results[i].contender = &contenders[i];
    prepare_files();
    warn_of_what_would_mislead(&diagnosis);
    settings_export(&comparison.settings);
    comparison.job.input = input_capture();

    comparison_run(&comparison);
    const int status = report();
    if (comparison.interruption) {
        fflush(stdout);
        raise(comparison.interruption);
        return EXIT_GLEANER_FAILED;
    }
    if (comparison.obstacle) {
        fflush(stdout);
        die(EXIT_GLEANER_FAILED, "%s", comparison.obstacle);
    }
    return status;
}

const struct command compare_command = {.name = "compare",
                                        .arguments = "[OPTIONS] [--] PROGRAM [ARGUMENT]...",
                                        .summary = "glibc, Boehm and Gleaner side by side",
                                        .description = description,
                                        .options = options,
                                        .execute = execute};
