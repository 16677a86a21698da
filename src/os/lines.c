#include "os/lines.h"

#include <fcntl.h>
#include <string.h>

#include "os/syscall.h"

int file_open_to_read(const char *path)
{
    return (int)os_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

bool file_read_small(const char *path, char *buffer, size_t size)
{
    int descriptor = file_open_to_read(path);
    if (descriptor < 0)
        return false;
    long length = os_syscall(SYS_read, descriptor, buffer, size - 1);
    os_syscall(SYS_close, descriptor);
    buffer[length > 0 ? length : 0] = '\0';
    return length > 0;
}

uint64_t line_take_number(const char **cursor, unsigned radix)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t number = 0;
    for (const char *digit; (digit = memchr(digits, **cursor, radix)); ++*cursor)
        number = number * radix + (uint64_t)(digit - digits);
    return number;
}

const char *line_skip_fields(const char *cursor, int count)
{
    while (count--) {
        cursor += strcspn(cursor, " ");
        cursor += strspn(cursor, " ");
    }
    return cursor;
}

bool file_visit_lines(const char *path, void (*visit)(const char *line, void *data), void *data)
{
    int descriptor = file_open_to_read(path);
    if (descriptor < 0)
        return false;
    char buffer[2048] = {0}, line[LONGEST_LINE] = {0};
    size_t length = 0, lines = 0;
    long count;
    while ((count = os_syscall(SYS_read, descriptor, buffer, sizeof buffer)) > 0) {
        for (long i = 0; i < count; i++) {
            if (buffer[i] == '\n') {
                line[length] = '\0';
                visit(line, data);
                length = 0;
                lines++;
            } else if (length < sizeof line - 1) {
                line[length++] = buffer[i];
            }
        }
    }
    os_syscall(SYS_close, descriptor);
    return count == 0 && lines > 0;
}
