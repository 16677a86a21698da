#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "options/options.h"

GString *input_read(int descriptor, size_t most_mebibytes, const char *what)
{
    struct stat status;
    size_t promised = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    GString *text = g_string_sized_new(promised <= most_mebibytes << 20 ? promised : 0);
    while (MAX(promised, text->len) <= most_mebibytes << 20) {
        char buffer[1 << 16];
        ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, buffer, sizeof buffer));
        if (count < 0)
            die(EXIT_GLEANER_FAILED, "cannot read %s: %s", what, strerror(errno));
        if (count == 0)
            return text;
        g_string_append_len(text, buffer, count);
    }
    die(EXIT_GLEANER_FAILED, "%s is larger than the limit of %zu MiB", what, most_mebibytes);
}

static GString *without_mark(GString *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (g_str_has_prefix(text->str, byte_order_mark))
        g_string_erase(text, 0, sizeof byte_order_mark - 1);
    return text;
}

GString *input_read_file(const char *path, size_t most_mebibytes, const char *what)
{
    g_autofree char *name = g_strconcat(what, " ", path, NULL);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        die(EXIT_GLEANER_FAILED, "cannot read %s: %s", name, strerror(errno));
    GString *text = input_read(descriptor, most_mebibytes, name);
    close(descriptor);
    return without_mark(text);
}

GString *input_try_file(const char *path, size_t most_mebibytes)
{
    struct stat status;
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (size_t)status.st_size > most_mebibytes << 20 ||
        !g_file_get_contents(path, &bytes, &length, NULL))
        return NULL;
    return without_mark(g_string_new_len(bytes, (gssize)length));
}
