#include "message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options/options.h"

char *printable(const char *text)
{
    GString *copy = g_string_new("");
    for (; *text; text++) {
        if (g_ascii_iscntrl(*text))
            g_string_append_printf(copy, "\\x%02x", (unsigned char)*text);
        else
            g_string_append_c(copy, *text);
    }
    return g_string_free(copy, false);
}

G_GNUC_PRINTF(2, 0) static void say(const char *label, const char *format, va_list list)
{
    g_autofree char *raw = g_strdup_vprintf(format, list);
    g_autofree char *safe = printable(raw);
    fprintf(stderr, "gleaner: %s%s\n", label, safe);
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
    const bool flushed = fflush(stdout) == 0;
    if (!flushed || ferror(stdout))
        die(EXIT_GLEANER_FAILED, "cannot write to standard output: %s", strerror(errno));
    exit(status);
}
