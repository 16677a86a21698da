#include "message.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/options.h"

static _Noreturn void out_of_memory(void)
{
    fputs("gleaner: out of memory\n", stderr);
    exit(EXIT_GLEANER_FAILED);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        out_of_memory();
    return memory;
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format, va_list list)
{
    char *text = NULL;
    if (vasprintf(&text, format, list) < 0)
        out_of_memory();
    return text;
}

char *formatted(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    char *text = format_list(format, list);
    va_end(list);
    return text;
}

char *printable(const char *text)
{
    char *copy = allocate(strlen(text) + 1, strlen("\\xNN")), *end = copy;
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        end += iscntrl(byte) ? sprintf(end, "\\x%02x", byte) : sprintf(end, "%c", byte);
    }
    return copy;
}

__attribute__((format(printf, 2, 0))) static void say(const char *label, const char *format,
                                                      va_list list)
{
    char *raw = format_list(format, list), *safe = printable(raw);
    fprintf(stderr, "gleaner: %s%s\n", label, safe);
    free(safe);
    free(raw);
}

void die(int status, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    say("", format, list);
    va_end(list);
    exit(status);
}

void warning(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    say("warning: ", format, list);
    va_end(list);
}

void finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        die(EXIT_GLEANER_FAILED, "cannot write to standard output: %s", strerror(errno));
    exit(status);
}
