#include "library.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "common/message.h"
#include "common/words.h"
#include "libgc.h"
#include "linkage.h"
#include "options/options.h"

#define LIBRARY_NAME "libgleaner.so"
#define PRELOAD_VARIABLE "LD_PRELOAD"

/* The loader splits LD_PRELOAD at these, and has no way to quote them. */
#define PRELOAD_SEPARATORS " :"

/* Returns the directory that holds this command, or NULL if that cannot be found out. */
static char *own_directory(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        path = realpath((const char *)getauxval(AT_EXECFN), NULL);
    if (path)
        *strrchr(path, '/') = '\0';
    return path;
}

/* Returns the file's path, or NULL if the directory does not hold it. */
static const char *look_in(const char *directory, const char *name)
{
    char resolved[PATH_MAX];
    if (!realpath(directory, resolved))
        return NULL;
    const char *path = words_compose("%s/%s", resolved, name);
    return access(path, R_OK) == 0 ? path : NULL;
}

struct library library_at(const char *path)
{
    /* The loader also expands $LIB and the like. */
    if (!strpbrk(path, PRELOAD_SEPARATORS "$"))
        return (struct library){.path = path};
    const char *problem =
        words_compose("cannot preload '%s': " PRELOAD_VARIABLE " cannot hold a space, a "
                      "colon or a dollar sign; move it to a path without them",
                      path);
    return (struct library){.problem = problem};
}

/* `built_in` is the library's directory in a build tree, relative to this command. `installed_in`
 * is appended to LIBDIR to give its directory once installed. */
static struct library find(const char *name, const char *built_in, const char *installed_in,
                           const char *advice)
{
    const char *path = NULL, *configured = words_compose("%s%s", LIBDIR, installed_in);
    const char *expected = configured;
    char *home = own_directory();
    if (home) {
        expected = words_compose("%s/%s%s", home, LIBDIR_FROM_BINDIR, installed_in);
        path = look_in(words_compose("%s/%s/" LT_OBJDIR, home, built_in), name);
        if (!path)
            path = look_in(expected, name);
        free(home);
    }
    if (!path)
        path = look_in(configured, name);
    if (!path)
        return (struct library){
            .problem = words_compose("cannot find %s in %s, in %s or in a build tree; %s", name,
                                     expected, configured, advice)};
    return library_at(path);
}

#define ADVICE_FOR_BOEHM "install libgc-dev, then configure and build Gleaner again"

struct library library_find(void)
{
    return find(LIBRARY_NAME, "..", "", "run 'make' or 'make install'");
}

struct library library_find_libgc(void)
{
    return find(LIBGC_SONAME, "../preload/gc", "/" PACKAGE, ADVICE_FOR_BOEHM);
}

struct library library_find_boehm(void)
{
    return find("gleaner-boehm.so", "boehm", "/" PACKAGE, ADVICE_FOR_BOEHM);
}

struct library library_find_probe(void)
{
    return find("gleaner-probe.so", "boehm", "/" PACKAGE, ADVICE_FOR_BOEHM);
}

/* The build that stands in for libgc has libgc's name, so only its contents tell them apart. */
bool library_is_gleaner(const char *path)
{
    if (g_str_has_prefix(basename(path), LIBRARY_NAME))
        return true;
    if (!strchr(path, '/') || !g_str_has_prefix(basename(path), LIBGC_SONAME))
        return false;
    g_autoptr(linkage) file = linkage_read(path);
    return linkage_has_constant(file, OPTIONS_VARIABLE);
}

void library_preload(const char *path)
{
    const char *inherited = getenv(PRELOAD_VARIABLE);
    g_autofree char *entries = g_strdup(inherited ? inherited : "");
    char *rest = entries;
    const char *list = path ? path : "";
    for (const char *entry; (entry = strsep(&rest, PRELOAD_SEPARATORS));)
        if (*entry && !library_is_gleaner(entry))
            list = words_compose("%s%s%s", list, *list ? ":" : "", entry);
    if ((*list ? setenv(PRELOAD_VARIABLE, list, true) : unsetenv(PRELOAD_VARIABLE)) != 0)
        die(EXIT_GLEANER_FAILED, "cannot set " PRELOAD_VARIABLE ": %s", strerror(errno));
}
