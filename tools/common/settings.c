#include "settings.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "words.h"

static void parse(struct settings *settings, const char *text, const char *origin)
{
    struct text error = TEXT(1024);
    if (!options_parse(&settings->parsed, text, &error))
        die(EXIT_GLEANER_FAILED, "%s%s", origin, error.bytes);
}

/* The option's value if it is a path; otherwise "". */
static const char *path_of(const struct settings *settings, const struct option_spec *spec)
{
    return spec->type == OPTION_PATH ? (const char *)&settings->parsed + spec->offset : "";
}

/* An option may list keywords after its placeholder, as in "PATH|stderr". Those are not paths. */
static bool is_relative_path(const struct option_spec *spec, const char *value)
{
    if (spec->type != OPTION_PATH || !*value || *value == '/')
        return false;
    for (const char *bar = strchr(spec->values, '|'); bar; bar = strchr(bar + 1, '|')) {
        size_t length = strcspn(bar + 1, "|");
        if (strlen(value) == length && memcmp(value, bar + 1, length) == 0)
            return false;
    }
    return true;
}

static const char *make_absolute(const char *path)
{
    char directory[PATH_MAX];
    if (!getcwd(directory, sizeof directory))
        die(EXIT_GLEANER_FAILED, "cannot tell the current directory, which '%s' is relative to: %s",
            path, strerror(errno));
    if (strstr(directory, "%p"))
        die(EXIT_GLEANER_FAILED,
            "cannot put '%s' in %s, where %%p would become the pid; choose another directory", path,
            directory);
    return words_compose("%s/%s", strcmp(directory, "/") == 0 ? "" : directory, path);
}

static const char *quote(const char *value)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789%+-./_";
    if (!value[strspn(value, plain)])
        return value;
    g_autoptr(GString) quoted = g_string_new(value);
    g_string_replace(quoted, "'", "'\"'\"'", 0);
    return words_compose("'%s'", quoted->str);
}

void settings_add(struct settings *settings, const struct option_spec *spec, const char *value)
{
    const char *quoted = quote(is_relative_path(spec, value) ? make_absolute(value) : value);
    const char *setting = words_compose("%s=%s", spec->name, quoted), *before = settings->text;
    parse(settings, setting, "");
    settings->text = words_compose("%s%s%s", before, *before ? ":" : "", setting);
}

const struct option_spec *settings_find(const char *name)
{
    for (size_t i = 0; i < option_spec_count; i++)
        if (strcmp(option_specs[i].name, name) == 0)
            return &option_specs[i];
    return NULL;
}

void settings_set(struct settings *settings, const char *name, const char *value)
{
    const struct option_spec *spec = settings_find(name);
    g_assert(spec);
    settings_add(settings, spec, value);
}

/* An option that only Gleaner itself sets. */
static bool is_internal(const struct option_spec *spec)
{
    return spec->offset == offsetof(struct options, reporter);
}

static bool is_output(const struct option_spec *spec)
{
    return !is_internal(spec) && spec->offset != offsetof(struct options, suppressions) &&
           spec->offset != offsetof(struct options, plan);
}

void settings_inherit(struct settings *settings)
{
    const char *inherited = getenv(OPTIONS_VARIABLE);
    settings->text = words_intern(inherited ? inherited : "");
    settings->parsed = (struct options){0};
    options_set_defaults(&settings->parsed);
    parse(settings, settings->text, OPTIONS_VARIABLE ": ");
    for (size_t i = 0; i < option_spec_count; i++) {
        const char *path = path_of(settings, &option_specs[i]);
        if (is_relative_path(&option_specs[i], path))
            settings_add(settings, &option_specs[i], path);
    }
}

/* Returns an errno value, or 0 if the file at an absolute path looks writable. */
static int write_obstacle(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return EISDIR;
        return eaccess(path, W_OK) == 0 ? 0 : errno;
    }
    const char *directory = words_compose("%.*s/", (int)(strrchr(path, '/') - path), path);
    return strstr(directory, "%p") || eaccess(directory, W_OK | X_OK) == 0 ? 0 : errno;
}

void settings_export(const struct settings *settings)
{
    /* This is only a warning, since the program may yet make the directory. */
    for (size_t i = 0; i < option_spec_count; i++) {
        const char *path = path_of(settings, &option_specs[i]);
        int obstacle = *path == '/' && is_output(&option_specs[i]) ? write_obstacle(path) : 0;
        if (obstacle)
            warning("cannot write the %s file %s: %s", option_specs[i].name, path,
                    strerror(obstacle));
    }
    if (!*settings->text)
        return;
    if (setenv(OPTIONS_VARIABLE, settings->text, true) != 0)
        die(EXIT_GLEANER_FAILED, "cannot set " OPTIONS_VARIABLE ": %s", strerror(errno));
}

void settings_print_help(void)
{
    puts("Library options (--name=value here is name=value in " OPTIONS_VARIABLE "):");
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        if (is_internal(spec))
            continue;
        printf(spec->type == OPTION_FLAG ? "  --%s[=%s]" : "  --%s=%s", spec->name, spec->values);
        if (spec->initial)
            printf("  (default: %s)", spec->initial);
        printf("\n      %s\n", spec->help);
    }
    puts("A SIZE is written as 512K, 768MB, 768MiB or 1.5G, in either case; each step is 1024.");
}
