#include "program.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "common/words.h"

/* What execvp searches when PATH is unset. */
#define DEFAULT_PATH "/bin:/usr/bin"

int program_obstacle(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return eaccess(path, X_OK) == 0 ? 0 : errno;
}

const char *program_search(const char *name)
{
    if (!*name || strchr(name, '/')) {
        errno = program_obstacle(name);
        return errno ? NULL : name;
    }

    const char *variable = getenv("PATH");
    g_autofree char *directories = g_strdup(variable ? variable : DEFAULT_PATH);
    char *rest = directories;
    int error = ENOENT;
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        const char *path = words_compose("%s/%s", *directory ? directory : ".", name);
        int obstacle = program_obstacle(path);
        if (!obstacle)
            return path;
        /* A directory that cannot be searched does not show that the program exists. */
        if (obstacle == EACCES && eaccess(path, F_OK) == 0)
            error = EACCES;
    }
    errno = error;
    return NULL;
}

static _Noreturn void cannot_run(const char *name, int error)
{
    die(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run '%s': %s", name,
        error == ENOENT && !strchr(name, '/') ? "not found in PATH" : strerror(error));
}

const char *program_require(const char *name)
{
    const char *path = program_search(name);
    if (!path)
        cannot_run(name, errno);
    return path;
}

void program_exec(const char *path, char **argv)
{
    /* Unlike execv, this hands a script without a #! line to the shell. */
    execvp(path, argv);
    cannot_run(path, errno);
}
