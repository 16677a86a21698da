#include "library.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "message.h"
#include "runtime/options.h"

#define LIBRARY_NAME "libgleaner.so"
#define PRELOAD_VARIABLE "LD_PRELOAD"

/* The loader splits LD_PRELOAD at these, and has no way to quote them. */
#define PRELOAD_SEPARATORS " :"

/* Returns NULL if it cannot be told. */
static char *own_directory(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        path = realpath((const char *)getauxval(AT_EXECFN), NULL);
    if (path)
        *strrchr(path, '/') = '\0';
    return path;
}

/* Returns the library's path, or NULL if the directory does not hold it. */
static const char *look_in(const char *directory)
{
    char resolved[PATH_MAX];
    if (!realpath(directory, resolved))
        return NULL;
    const char *path = formatted("%s/" LIBRARY_NAME, resolved);
    return access(path, R_OK) == 0 ? path : NULL;
}

struct library library_find(void)
{
    const char *path = NULL, *expected = LIBDIR;
    char *home = own_directory();
    if (home) {
        expected = formatted("%s/" LIBDIR_FROM_BINDIR, home);
        path = look_in(formatted("%s/../" LT_OBJDIR, home));
        if (!path)
            path = look_in(expected);
        free(home);
    }
    if (!path)
        path = look_in(LIBDIR);

    if (!path)
        return (struct library){.problem = formatted("cannot find " LIBRARY_NAME
                                                     " in %s, in %s or in a build tree; "
                                                     "run 'make' or 'make install'",
                                                     expected, LIBDIR)};
    /* The loader also expands $LIB and the like. */
    if (strpbrk(path, PRELOAD_SEPARATORS "$"))
        return (struct library){
            .problem = formatted("cannot preload '%s': " PRELOAD_VARIABLE " cannot hold a space, a "
                                 "colon or a dollar sign; move Gleaner to a path without them",
                                 path)};
    return (struct library){.path = path};
}

bool library_is_gleaner(const char *path)
{
    return strncmp(basename(path), LIBRARY_NAME, strlen(LIBRARY_NAME)) == 0;
}

void library_preload(const char *path)
{
    const char *inherited = getenv(PRELOAD_VARIABLE);
    char *rest = formatted("%s", inherited ? inherited : "");
    const char *list = path ? path : "";
    for (const char *entry; (entry = strsep(&rest, PRELOAD_SEPARATORS));)
        if (*entry && !library_is_gleaner(entry))
            list = formatted("%s%s%s", list, *list ? ":" : "", entry);
    if ((*list ? setenv(PRELOAD_VARIABLE, list, true) : unsetenv(PRELOAD_VARIABLE)) != 0)
        die(EXIT_GLEANER_FAILED, "cannot set " PRELOAD_VARIABLE ": %s", strerror(errno));
}
