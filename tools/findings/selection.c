#include "selection.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/words.h"

static struct {
    GSList *only, *skip;
    enum circle circle;
    const char *option;
    const char *first; /* the executable */
} selection;

void selection_only(const char *pattern)
{
    selection.only = g_slist_append(selection.only, (char *)pattern);
}

void selection_skip(const char *pattern)
{
    selection.skip = g_slist_append(selection.skip, (char *)pattern);
}

void selection_narrow(enum circle circle, const char *option)
{
    selection.circle = circle;
    selection.option = words_keep(option);
}

static bool fits(const char *pattern, const struct process *process)
{
    const char *program = process_program(process);
    return fnmatch(pattern, program, 0) == 0 || fnmatch(pattern, words_base(program), 0) == 0 ||
           fnmatch(pattern, process_name(process), 0) == 0;
}

static bool fits_any(const GSList *patterns, const struct process *process)
{
    while (patterns && !fits(patterns->data, process))
        patterns = patterns->next;
    return patterns;
}

static bool is_within(const char *path, const char *directory)
{
    const size_t length = strlen(directory);
    return g_str_has_prefix(path, directory) && (path[length] == '/' || !path[length]);
}

/* A tool that is installed as PREFIX/bin/NAME may run helpers from beside that directory. */
static GPtrArray *list_installed_places(void)
{
    static const char *const helpers[] = {"", "/../lib", "/../libexec"};
    GPtrArray *places = g_ptr_array_new();
    g_auto(GStrv) entries = g_strsplit(getenv("PATH") ? getenv("PATH") : "", ":", -1);
    for (char **entry = entries; *entry; entry++)
        for (size_t i = 0; **entry == '/' && i < G_N_ELEMENTS(helpers); i++) {
            char resolved[PATH_MAX];
            if (realpath(words_format("%s%s", *entry, helpers[i]), resolved))
                g_ptr_array_add(places, (char *)words_keep(resolved));
        }
    return places;
}

/* What lies in the current directory is the project's, even in /usr/src or on the PATH. */
static bool is_of_system(const char *executable)
{
    static const char *const prefixes[] = {"/usr", "/bin", "/sbin", "/lib",  "/lib64",
                                           "/opt", "/nix", "/gnu",  "/snap", NULL};
    static GPtrArray *installed;
    static char here[PATH_MAX];
    if (!installed) {
        installed = list_installed_places();
        if (!realpath(".", here) || g_strv_contains(prefixes, here))
            *here = '\0';
    }
    if (*here && is_within(executable, here))
        return false;
    for (const char *const *prefix = prefixes; *prefix; prefix++)
        if (is_within(executable, *prefix))
            return true;
    for (guint i = 0; i < installed->len; i++)
        if (is_within(executable, installed->pdata[i]))
            return true;
    return false;
}

static bool is_in_circle(const struct process *process)
{
    if (selection.circle == CIRCLE_ALL)
        return true;
    if (selection.circle != CIRCLE_PROJECT &&
        (!selection.first || process->executable == selection.first))
        return true;
    return selection.circle != CIRCLE_FIRST && !is_of_system(process->executable);
}

const char *selection_reason(const struct process *process)
{
    if (fits_any(selection.skip, process))
        return words_keep("--skip");
    if (selection.only && !fits_any(selection.only, process))
        return words_keep("--only");
    return is_in_circle(process) ? NULL : selection.option;
}

static bool is_matched(const char *pattern, const GPtrArray *processes)
{
    for (guint i = 0; i < processes->len; i++)
        if (fits(pattern, processes->pdata[i]))
            return true;
    return false;
}

void selection_apply(struct report *report)
{
    const GPtrArray *processes = report->processes;
    bool is_circle_empty = true, is_any_chosen = false;
    if (processes->len)
        selection.first = ((const struct process *)processes->pdata[0])->executable;
    for (guint i = 0; i < processes->len; i++) {
        struct process *process = processes->pdata[i];
        is_circle_empty = is_circle_empty && !is_in_circle(process);
        const char *reason = selection_reason(process);
        is_any_chosen |= !reason;
        if (!process->left_out)
            process->left_out = reason;
        if (reason && process->unchecked && strstr(process->unchecked, "environment"))
            process_note(process,
                         words_format("%s ran without Gleaner, and so may whatever it started",
                                      process_name(process)));
    }
    for (const GSList *only = selection.only; only; only = only->next)
        if (!is_matched(only->data, processes))
            g_ptr_array_add(report->gaps, (char *)words_format("no program matches --only=%s",
                                                               (const char *)only->data));
    if (is_circle_empty && (processes->len || !report->gaps->len))
        g_ptr_array_add(report->gaps,
                        (char *)words_keep(processes->len ? "none of the project's programs ran"
                                                          : "the report has no process"));
    if (!is_any_chosen && !report->gaps->len)
        g_ptr_array_add(report->gaps, (char *)words_keep("every process was left out"));
}
