#include "streams.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "common/words.h"
#include "options/options.h"

#define MOST_STREAM_BYTES ((off_t)MOST_STREAM_GIB << 30)

enum { CHUNK_BYTES = 1 << 16, LAST_LINE_BYTES = 200, PATIENCE_MILLISECONDS = 2000 };

static int open_nameless(void)
{
    char *path = g_strdup_printf("%s/gleaner-compare.XXXXXX", g_get_tmp_dir());
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        die(EXIT_GLEANER_FAILED, "cannot make a file in %s: %s", g_get_tmp_dir(), strerror(errno));
    unlink(path);
    g_free(path);
    return descriptor;
}

static int open_to_read(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        die(EXIT_GLEANER_FAILED, "cannot open %s: %s", path, strerror(errno));
    return descriptor;
}

/* Reads some input, and waits for it even if the descriptor is non-blocking. Returns 0 at its
 * end. */
static size_t read_input(char chunk[CHUNK_BYTES])
{
    static bool explained;
    for (;;) {
        struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
        if (poll(&input, 1, explained ? -1 : PATIENCE_MILLISECONDS) == 0) {
            warning("waiting for the end of standard input, to give it to every run; "
                    "add </dev/null if there is none");
            explained = true;
            continue;
        }
        ssize_t size = read(STDIN_FILENO, chunk, CHUNK_BYTES);
        if (size >= 0)
            return (size_t)size;
        /* nohup leaves an input that is open for writing only. */
        if (errno == EBADF)
            return 0;
        if (errno != EAGAIN && errno != EINTR)
            die(EXIT_GLEANER_FAILED, "cannot read standard input: %s", strerror(errno));
    }
}

static int spool_input(void)
{
    static char chunk[CHUNK_BYTES];
    FILE *spool = fdopen(open_nameless(), "w");
    off_t total = 0;
    for (size_t size; spool && !ferror(spool) && (size = read_input(chunk));) {
        total += (off_t)size;
        if (total > MOST_STREAM_BYTES)
            die(EXIT_GLEANER_FAILED,
                "standard input is longer than %d GiB; save it, and redirect it from the file",
                MOST_STREAM_GIB);
        fwrite(chunk, 1, size, spool);
    }
    const bool flushed = spool && fflush(spool) == 0;
    if (!flushed || ferror(spool))
        die(EXIT_GLEANER_FAILED, "cannot save standard input in %s: %s", g_get_tmp_dir(),
            strerror(errno));
    /* The copy is reopened read-only, so that no run can change it for the next. */
    int descriptor = open_to_read(words_compose("/proc/self/fd/%d", fileno(spool)));
    fclose(spool);
    return descriptor;
}

struct input input_empty(void)
{
    static int descriptor = -1;
    if (descriptor < 0)
        descriptor = open_to_read("/dev/null");
    return (struct input){.descriptor = descriptor};
}

struct input input_capture(void)
{
    /* Each closed standard stream is opened on /dev/null, so that none of our own files takes its
     * number. It is opened read-only, so writing to it still fails. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            fcntl(open_to_read("/dev/null"), F_SETFD, 0);

    struct stat status;
    if (isatty(STDIN_FILENO))
        return input_empty();
    if (fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode))
        return (struct input){STDIN_FILENO, lseek(STDIN_FILENO, 0, SEEK_CUR)};
    return (struct input){.descriptor = spool_input()};
}

struct output output_open(const char *path)
{
    int descriptor =
        path ? open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : open_nameless();
    if (descriptor < 0)
        die(EXIT_GLEANER_FAILED, "cannot write %s: %s", path, strerror(errno));
    return (struct output){.descriptor = descriptor, .path = path};
}

bool output_is_too_long(const struct output *output)
{
    struct stat status;
    return fstat(output->descriptor, &status) == 0 && status.st_size > MOST_STREAM_BYTES;
}

static const char *last_line(int descriptor, off_t length)
{
    char tail[LAST_LINE_BYTES + 1] = {0};
    if (pread(descriptor, tail, LAST_LINE_BYTES, MAX(length - LAST_LINE_BYTES, 0)) < 0)
        return "";
    const char *newline = strrchr(g_strchomp(tail), '\n');
    return words_intern(newline ? newline + 1 : tail);
}

void output_close(struct output *output)
{
    static guchar chunk[CHUNK_BYTES];
    GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA256);
    off_t length = 0;
    const bool wanted = !output_is_too_long(output);
    for (ssize_t size; wanted && (size = pread(output->descriptor, chunk, sizeof chunk, length));
         length += size) {
        if (size < 0)
            die(EXIT_GLEANER_FAILED, "cannot read the program's output: %s", strerror(errno));
        g_checksum_update(checksum, chunk, size);
    }
    output->digest = words_intern(g_checksum_get_string(checksum));
    output->last_line = last_line(output->descriptor, length);
    g_checksum_free(checksum);
    close(output->descriptor);
}
