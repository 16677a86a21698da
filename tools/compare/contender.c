#include "contender.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "boehm/log.h"
#include "collection.h"
#include "common/message.h"
#include "common/words.h"
#include "figures.h"
#include "launch/binary.h"
#include "launch/libgc.h"
#include "launch/library.h"

static const struct contender known[] = {
    {.name = "glibc", .family = FAMILY_GLIBC},
    {.name = "boehm", .family = FAMILY_BOEHM},
    {.name = "boehm-incremental", .family = FAMILY_BOEHM, .incremental = true},
    {.name = "gleaner", .family = FAMILY_GLEANER},
    {.name = "gleaner-uffd", .family = FAMILY_GLEANER, .barrier = "uffd"},
};

static const char *require(struct library library)
{
    if (!library.path)
        die(EXIT_GLEANER_FAILED, "%s", library.problem);
    return library.path;
}

/* Checks the library first. The loader would skip one that it cannot preload, and glibc would then
 * be measured under its name. */
static struct contender other_library(const char *name)
{
    char resolved[PATH_MAX];
    const char *path = realpath(name, resolved) ? words_intern(resolved) : NULL;
    if (!path || access(path, R_OK) != 0)
        die(EXIT_GLEANER_FAILED, "cannot use the library '%s': %s", name, strerror(errno));
    const struct binary binary = binary_read(path);
    const bool is_library = binary.kind == BINARY_NOT_A_PROGRAM || strstr(basename(path), ".so");
    if (!is_library || binary.malloc == MALLOC_NOT_DEFINED)
        die(EXIT_GLEANER_FAILED, "'%s' is not an x86-64 shared library that defines malloc", name);
    return (struct contender){.name = name,
                              .label = figure_name(basename(name)),
                              .library = require(library_at(path)),
                              .family = FAMILY_OTHER,
                              .replaces_libgc = library_is_gleaner(path) &&
                                                g_str_has_prefix(basename(path), LIBGC_SONAME)};
}

/* A program that is written for libgc can be measured without the probe, but for its pauses. */
static const char *boehm_library(enum ground ground)
{
    if (ground == GROUND_MALLOC)
        return require(library_find_boehm());
    const struct library probe = library_find_probe();
    if (!probe.path)
        warning("libgc's cycles and pauses will be unknown: %s", probe.problem);
    return probe.path;
}

static struct contender look_up(const char *name, enum ground ground)
{
    if (strchr(name, '/'))
        return other_library(name);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        struct contender contender = known[i];
        if (strcmp(name, contender.name) != 0)
            continue;
        contender.label = contender.name;
        contender.replaces_libgc = contender.family == FAMILY_GLEANER && ground == GROUND_LIBGC;
        if (contender.family == FAMILY_BOEHM)
            contender.library = boehm_library(ground);
        else if (contender.family == FAMILY_GLEANER)
            contender.library =
                require(contender.replaces_libgc ? library_find_libgc() : library_find());
        return contender;
    }
    die(EXIT_GLEANER_FAILED,
        "unknown allocator '%s' in --with; choose glibc, boehm, boehm-incremental, gleaner, "
        "gleaner-uffd, or a library's path with a slash in it",
        name);
}

static const char *default_list(enum ground ground)
{
    /* The program as it is already is Boehm's row. */
    if (ground != GROUND_MALLOC)
        return "boehm,gleaner";
    const struct library boehm = library_find_boehm();
    if (boehm.path)
        return "glibc,boehm,gleaner";
    warning("leaving Boehm out: %s", boehm.problem);
    return "glibc,gleaner";
}

size_t contenders_parse(const char *list, enum ground ground,
                        struct contender contenders[MOST_CONTENDERS])
{
    size_t count = 0;
    g_autofree char *names = g_strdup(list ? list : default_list(ground));
    char *rest = names;
    for (const char *name; (name = strsep(&rest, ",")); count++) {
        if (count == MOST_CONTENDERS)
            die(EXIT_GLEANER_FAILED, "--with takes at most %d allocators", MOST_CONTENDERS);
        contenders[count] = look_up(words_intern(name), ground);
        for (size_t i = 0; i < count; i++) {
            if (strcmp(contenders[i].name, name) == 0)
                die(EXIT_GLEANER_FAILED, "--with names '%s' twice", name);
            if (strcmp(basename(contenders[i].name), basename(name)) == 0) {
                contenders[i].label = figure_name(contenders[i].name);
                contenders[count].label = figure_name(name);
            }
        }
    }
    return count;
}

static void set_variable(const char *name, const char *value, bool overwrite)
{
    if (setenv(name, value, overwrite) != 0)
        die(EXIT_GLEANER_FAILED, "cannot set %s: %s", name, strerror(errno));
}

static void set_option(struct settings *settings, const char *name, const char *value)
{
    settings_set(settings, name, value);
    set_variable(OPTIONS_VARIABLE, settings->text, true);
}

void contenders_leave(void)
{
    unsetenv("LD_PRELOAD");
    unsetenv(OPTIONS_VARIABLE);
}

void contender_enter(const struct contender *contender, struct settings *settings)
{
    library_preload(contender->library);
    if (contender->family == FAMILY_GLEANER)
        set_option(settings, "stats", collection_statistics_pattern());
    if (contender->barrier)
        set_option(settings, "barrier", contender->barrier);
    if (contender->family == FAMILY_BOEHM)
        set_variable(PAUSE_LOG_VARIABLE, collection_make_boehm_log(), true);
    if (contender->incremental) {
        set_variable("GC_ENABLE_INCREMENTAL", "1", true);
        /* Without a target, libgc is generational but finishes each mark in one pause.
         * It gets Gleaner's budget, in whole milliseconds. */
        set_variable("GC_PAUSE_TIME_TARGET",
                     words_compose("%lu", (settings->parsed.pause + 999) / 1000), false);
    }
}
