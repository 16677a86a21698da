#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "options/options.h"

/* Returns the standard descriptor that the path stands for, or -1. To open /dev/stdout afresh would
 * wipe out what the program has written there. */
static int standard_descriptor(const char *path)
{
    if (!path || strcmp(path, "-") == 0)
        return path ? STDOUT_FILENO : STDERR_FILENO;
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

void destination_check(const char *path)
{
    int obstacle = standard_descriptor(path) < 0 ? find_obstacle(path) : 0;
    if (obstacle)
        die(EXIT_GLEANER_FAILED, "cannot write the report to '%s': %s", path, strerror(obstacle));
}

FILE *destination_open(const char *path)
{
    int descriptor = standard_descriptor(path);
    return descriptor < 0 ? fopen(path, "we") : fdopen(dup(descriptor), "w");
}

bool destination_close(FILE *stream)
{
    bool failed = ferror(stream);
    return fclose(stream) == 0 && !failed;
}

bool destination_wants_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(refusal && *refusal) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}
