#include "sanitizer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/input.h"
#include "common/message.h"
#include "common/words.h"
#include "options/options.h"
#include "suppressions.h"

#define VARIABLE "LSAN_OPTIONS"

enum { MOST_INCLUDES = 16, MOST_MEBIBYTES = 1 };

struct reading {
    const char *directory, *executable;
    int pid;
    unsigned includes;
    const char *problem; /* the first */

    bool is_off;
    const char *suppressions;
    struct wishes wishes;
};

/* The file that the command's own options name, as they spell it. */
static struct {
    const char *loaded;
    const char *missing; /* until a process finds it */
} own;

static void complain(struct reading *reading, const char *problem)
{
    if (!reading->problem)
        reading->problem = problem;
}

static const char *join(const char *directory, const char *path)
{
    g_autofree char *whole = g_build_filename(*path == '/' ? "/" : directory, path, NULL);
    return words_intern(strcmp(directory, ".") == 0 ? path : whole);
}

static const char *expand(const struct reading *reading, const char *path)
{
    g_autoptr(GString) text = g_string_new(path);
    g_autofree char *directory = g_path_get_dirname(reading->executable);
    g_string_replace(text, "%p", words_format("%d", reading->pid), 0);
    g_string_replace(text, "%b", words_base(reading->executable), 0);
    g_string_replace(text, "%d", directory, 0);
    return join(reading->directory, text->str);
}

/* Returns the text of a file to include, or NULL. */
static GString *take_setting(struct reading *reading, const char *name, const char *value)
{
    static const char *const no[] = {"0", "no", "false", NULL};
    static const char *const yes[] = {"1", "yes", "true", NULL};
    gint64 number = 0;
    bool is_valid = true;
    if (strcmp(name, "suppressions") == 0) {
        reading->suppressions = *value ? words_intern(value) : NULL;
    } else if (strcmp(name, "log_path") == 0) {
        reading->wishes.log_path = *value ? words_intern(value) : NULL;
    } else if (strcmp(name, "detect_leaks") == 0) {
        reading->is_off = g_strv_contains(no, value);
        is_valid = reading->is_off || g_strv_contains(yes, value);
    } else if (strcmp(name, "exitcode") == 0) {
        is_valid = g_ascii_string_to_signed(value, 10, 0, UINT8_MAX, &number, NULL);
        reading->wishes.has_status = is_valid;
        reading->wishes.status = (int)number;
    } else if (strcmp(name, "include") == 0 || strcmp(name, "include_if_exists") == 0) {
        GString *text = input_try_file(expand(reading, value), MOST_MEBIBYTES);
        if (!text && strcmp(name, "include") == 0)
            complain(reading, words_format("cannot read %s, which " VARIABLE " includes", value));
        return text;
    }
    if (!is_valid)
        complain(reading, words_format("bad value '%s' for %s in " VARIABLE, value, name));
    return NULL;
}

static void take_settings(struct reading *reading, const char *options)
{
    g_autoptr(GRegex) setting =
        g_regex_new("([^=:,\\s]+)=(?|\"([^\"]*)\"|'([^']*)'|([^:,\\s]*))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) rest = g_string_new(options);
    for (gint done = 0;;) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match_full(setting, rest->str, (gssize)rest->len, done, 0, &match, NULL))
            return;
        g_autofree char *name = g_match_info_fetch(match, 1), *value = g_match_info_fetch(match, 2);
        g_match_info_fetch_pos(match, 0, NULL, &done);
        g_autoptr(GString) included = take_setting(reading, name, value);
        if (included && ++reading->includes > MOST_INCLUDES)
            complain(reading, VARIABLE " includes more than the limit of 16 files");
        else if (included)
            g_string_insert(rest, done,
                            g_string_append_c(g_string_prepend_c(included, ' '), ' ')->str);
    }
}

static const char *find_suppressions(const struct reading *reading)
{
    const char *path = join(reading->directory, reading->suppressions);
    g_autofree char *home = g_path_get_dirname(reading->executable);
    const char *beside = join(home, reading->suppressions);
    return access(path, F_OK) != 0 && access(beside, F_OK) == 0 ? beside : path;
}

void sanitizer_load_own(const char *program)
{
    struct reading reading = {.directory = ".", .executable = program ? program : ""};
    take_settings(&reading, getenv(VARIABLE));
    if (reading.problem)
        die(EXIT_GLEANER_FAILED, "%s", reading.problem);
    if (!reading.suppressions)
        return;
    const char *path = find_suppressions(&reading);
    if (program && *path != '/' && access(path, F_OK) != 0) {
        own.missing = reading.suppressions;
    } else {
        own.loaded = reading.suppressions;
        suppressions_load(path);
    }
}

const char *sanitizer_missing_file(void)
{
    return own.missing;
}

static const char *options_of(int pid)
{
    g_autofree char *variables = NULL;
    gsize length = 0;
    g_file_get_contents(words_format("/proc/%d/environ", pid), &variables, &length, NULL);
    for (gsize at = 0; at < length; at += strlen(variables + at) + 1)
        if (g_str_has_prefix(variables + at, VARIABLE "="))
            return words_intern(variables + at + strlen(VARIABLE "="));
    return NULL;
}

static struct reading read_options(struct process *process, int pid)
{
    g_autofree char *directory = g_file_read_link(words_format("/proc/%d/cwd", pid), NULL);
    struct reading reading = {.directory = directory ? words_intern(directory) : ".",
                              .executable = process->executable,
                              .pid = process->pid};
    if (!process->leaks->len && !process->errors->len && !process->unchecked && !own.missing)
        return reading;
    take_settings(&reading, process->wishes.options);
    take_settings(&reading, pid ? options_of(pid) : getenv(VARIABLE));
    if (reading.problem)
        process_note(process, words_keep(reading.problem));
    if (!reading.suppressions || reading.suppressions == own.loaded)
        return reading;
    if (suppressions_adopt(process, find_suppressions(&reading), reading.suppressions))
        own.missing = reading.suppressions == own.missing ? NULL : own.missing;
    else if (process->leaks->len || process->errors->len)
        process_note(process, words_format("cannot read %s, which its " VARIABLE " names",
                                           reading.suppressions));
    return reading;
}

void sanitizer_adopt_suppressions(struct process *process, int pid)
{
    read_options(process, pid);
}

static const char *place_log(const struct reading *reading)
{
    const char *prefix = reading->wishes.log_path;
    if (!prefix || strcmp(prefix, "stderr") == 0)
        return NULL;
    g_autofree char *path = g_strdup_printf("%s.%d", prefix, reading->pid);
    return strcmp(prefix, "stdout") == 0 ? "-" : join(reading->directory, path);
}

void sanitizer_adopt(struct process *process, int pid)
{
    const struct reading reading = read_options(process, pid);
    process->wishes.has_status = reading.wishes.has_status;
    process->wishes.status = reading.wishes.status;
    process->wishes.log_path = place_log(&reading);
    if (!reading.is_off)
        return;
    g_ptr_array_set_size(process->leaks, 0);
    process->left_out = words_keep("detect_leaks=0");
    process->unchecked = words_keep("its options for LeakSanitizer have detect_leaks=0");
}
