#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "options/options.h"
#include "words.h"

/* Returns the open descriptor that the path stands for, or -1. To open /dev/stdout afresh would
 * wipe out what the program has written there. */
static int descriptor_of(const char *path)
{
    if (!path || strcmp(path, "-") == 0)
        return path ? STDOUT_FILENO : STDERR_FILENO;
    guint64 number = 0;
    if (g_str_has_prefix(path, "/dev/fd/") &&
        g_ascii_string_to_unsigned(path + strlen("/dev/fd/"), 10, 0, INT_MAX, &number, NULL) &&
        fcntl((int)number, F_GETFD) >= 0)
        return (int)number;
    struct stat named, standard;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (stat(path, &named) == 0 && fstat(descriptor, &standard) == 0 &&
            named.st_dev == standard.st_dev && named.st_ino == standard.st_ino)
            return descriptor;
    return -1;
}

/* Returns an errno value, or 0. A pipe must not be opened twice, so only a new file is tried. */
static int find_obstacle(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return EISDIR;
        return eaccess(path, W_OK) == 0 ? 0 : errno;
    }
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return errno == EEXIST ? 0 : errno;
    close(descriptor);
    unlink(path);
    return 0;
}

const char *destination_expand(const char *pattern)
{
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    g_autoptr(GString) path = g_string_new(pattern);
    g_string_replace(path, "%p", pid, 0);
    return words_intern(path->str);
}

void destination_check(const char *path)
{
    int obstacle = descriptor_of(path) < 0 ? find_obstacle(path) : 0;
    if (obstacle)
        die(EXIT_GLEANER_FAILED, "cannot write the report to '%s': %s", path, strerror(obstacle));
}

FILE *destination_open(const char *path)
{
    int descriptor = descriptor_of(path);
    return descriptor < 0 ? fopen(path, "we") : fdopen(dup(descriptor), "w");
}

bool destination_close(FILE *stream)
{
    bool failed = ferror(stream);
    return fclose(stream) == 0 && !failed;
}

/* Returns whether the path is a pipe, a device or the like, which must be written in place. */
static bool is_stream(const char *path)
{
    struct stat status;
    return descriptor_of(path) >= 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static char *follow_links(const char *path)
{
    char resolved[PATH_MAX];
    return g_strdup(realpath(path, resolved) ? resolved : path);
}

/* Returns false, and sets errno, on failure. */
static bool replace_file(const char *path, const char *text)
{
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    const int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0)
        return false;
    struct stat before;
    if (stat(path, &before) == 0)
        fchmod(descriptor, before.st_mode & ACCESSPERMS);
    const bool is_whole = dprintf(descriptor, "%s", text) == (int)strlen(text) &&
                          fsync(descriptor) == 0 && rename(draft, path) == 0;
    const int error = errno;
    close(descriptor);
    if (!is_whole)
        unlink(draft);
    errno = error;
    return is_whole;
}

const char *destination_replace(const char *path, const char *text)
{
    if (!is_stream(path)) {
        g_autofree char *file = follow_links(path);
        return replace_file(file, text) ? NULL : strerror(errno);
    }
    FILE *stream = destination_open(path);
    if (stream)
        fputs(text, stream);
    return stream && destination_close(stream) ? NULL : strerror(errno);
}

int destination_replace_obstacle(const char *path)
{
    const int obstacle = descriptor_of(path) < 0 ? find_obstacle(path) : 0;
    if (obstacle || is_stream(path))
        return obstacle;
    g_autofree char *file = follow_links(path);
    g_autofree char *directory = g_path_get_dirname(file);
    return eaccess(directory, W_OK | X_OK) == 0 ? 0 : errno;
}

bool destination_wants_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(refusal && *refusal) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}
