#include "requests.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/destination.h"
#include "common/message.h"
#include "common/settings.h"
#include "common/words.h"
#include "findings/sanitizer.h"
#include "metrics.h"
#include "review/review.h"
#include "symbols/symbols.h"

static json_t *statistics; /* an array */
static const char *output;
static struct report *report;
static struct profile *profile;
static struct settings settings;
static GPtrArray *setting_names;

/* In another pid namespace a process knows itself by another number than the user does. */
static struct remote_problem ask_for_statistics(pid_t pid, const char *request)
{
    struct remote_problem problem;
    json_t *answer = remote_ask_for_statistics(pid, request, &problem);
    statistics = statistics ? statistics : json_array();
    if (answer) {
        json_object_set_new(answer, "pid", json_integer(pid));
        json_array_append_new(statistics, answer);
    }
    return problem;
}

static struct remote_problem ask_stats(pid_t pid)
{
    return ask_for_statistics(pid, "stats");
}

static struct remote_problem ask_collect(pid_t pid)
{
    return ask_for_statistics(pid, "collect");
}

static void prepare_plain(void)
{
    output = review_prepare_plain();
}

/* A monitor may read the file at any moment. */
static int show_plain(void (*write)(FILE *stream, const json_t *answers), const json_t *answers)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (stream)
        write(stream, answers);
    const char *problem =
        stream && fclose(stream) == 0 ? destination_replace(output, text) : strerror(errno);
    free(text);
    if (problem)
        die(EXIT_GLEANER_FAILED, "cannot write to '%s': %s", output, problem);
    return EXIT_SUCCESS;
}

static void write_json(FILE *stream, const json_t *answers)
{
    json_dumpf(answers, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    fputc('\n', stream);
}

static int show_statistics(bool is_for_tree)
{
    return show_plain(write_json, is_for_tree ? statistics : json_array_get(statistics, 0));
}

static int show_metrics(bool is_for_tree G_GNUC_UNUSED)
{
    return show_plain(metrics_write, statistics);
}

static void take_setting(const char *setting)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    if (g_strv_length(parts) != 2 || strchr(setting, '\n'))
        die(EXIT_GLEANER_FAILED, "'%s' is not NAME=VALUE on one line", setting);
    const struct option_spec *spec = settings_find(parts[0]);
    if (!spec || !spec->is_adjustable) {
        struct text error = TEXT(1024);
        options_describe_adjustable(parts[0], &error);
        die(EXIT_GLEANER_FAILED, "%s", error.bytes);
    }
    if (!settings.text) {
        settings.text = "";
        setting_names = g_ptr_array_new();
    }
    settings_add(&settings, spec, parts[1]);
    g_ptr_array_add(setting_names, (char *)spec->name);
}

static struct remote_problem ask_set(pid_t pid)
{
    g_autofree char *request = g_strconcat("set ", settings.text, NULL);
    return ask_for_statistics(pid, request);
}

/* As each process now has them. */
static void write_settings(FILE *stream, const json_t *answers)
{
    for (size_t i = 0; i < json_array_size(answers); i++) {
        const json_t *answer = json_array_get(answers, i);
        fprintf(stream, "%" JSON_INTEGER_FORMAT ":",
                json_integer_value(json_object_get(answer, "pid")));
        for (guint j = 0; j < setting_names->len; j++) {
            const char *name = setting_names->pdata[j];
            const json_t *value = json_object_get(json_object_get(answer, "options"), name);
            if (json_is_string(value))
                fprintf(stream, " %s=%s", name,
                        words_shorten(words_keep(json_string_value(value)), G_MAXLONG));
            else
                fprintf(stream, " %s=%" JSON_INTEGER_FORMAT, name, json_integer_value(value));
        }
        fputc('\n', stream);
    }
}

static int show_settings(bool is_for_tree G_GNUC_UNUSED)
{
    return show_plain(write_settings, statistics);
}

/* Returns NULL if there is a problem. */
static struct process *ask_for_record(pid_t pid, const char *request,
                                      struct remote_problem *problem)
{
    g_autoptr(GString) answer = remote_ask(pid, request, problem);
    struct record record = {0};
    const char *mistake = answer ? symbols_parse_record(&record, answer, pid) : NULL;
    if (mistake)
        *problem = (struct remote_problem){
            REMOTE_FAILED, words_format("the answer of process %d: %s", pid, mistake)};
    if (record.process)
        record.process->pid = pid;
    return record.process;
}

static void prepare_leaks(void)
{
    review_prepare();
    sanitizer_load_own(NULL);
    report = report_new();
}

static struct remote_problem ask_leaks(pid_t pid)
{
    struct remote_problem problem;
    struct process *process = ask_for_record(pid, "leaks", &problem);
    if (process) {
        sanitizer_adopt_suppressions(process, pid);
        g_ptr_array_add(report->processes, process);
    }
    return problem;
}

static int show_leaks(bool is_for_tree G_GNUC_UNUSED)
{
    return review_finish(report, false).status;
}

static void prepare_heap(void)
{
    review_prepare_profile();
    profile = profile_new();
}

static struct remote_problem ask_heap(pid_t pid)
{
    struct remote_problem problem;
    struct process *process = ask_for_record(pid, "heap", &problem);
    if (!process)
        return problem;
    if (process->unchecked)
        problem = (struct remote_problem){REMOTE_FAILED,
                                          words_format("process %d: %s", pid, process->unchecked)};
    else
        profile_add_process(profile, process);
    process_free(process);
    return problem;
}

static int show_heap(bool is_for_tree G_GNUC_UNUSED)
{
    review_show_profile(profile);
    return EXIT_SUCCESS;
}

const struct request requests[] = {
    {.name = "stats", .prepare = prepare_plain, .ask = ask_stats, .show = show_statistics},
    {.name = "metrics", .prepare = prepare_plain, .ask = ask_stats, .show = show_metrics},
    {.name = "collect", .prepare = prepare_plain, .ask = ask_collect, .show = show_statistics},
    {.name = "heap", .prepare = prepare_heap, .ask = ask_heap, .show = show_heap},
    {.name = "leaks", .prepare = prepare_leaks, .ask = ask_leaks, .show = show_leaks},
    {.name = "set",
     .take_setting = take_setting,
     .prepare = prepare_plain,
     .ask = ask_set,
     .show = show_settings},
    {0}};
