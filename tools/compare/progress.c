#include "progress.h"

#include <glib.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80 };

static int shown_width;

void progress_show(const struct comparison *comparison, const struct result *result, double seconds)
{
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0)
        return;
    g_autofree char *line = g_strdup_printf("round %zu of %zu: %s, %.0f s", result->run_count + 1,
                                            comparison->rounds, result->contender->label, seconds);
    /* A line that wraps cannot be written over. */
    const glong room = (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1;
    const int width = (int)MIN(g_utf8_strlen(line, -1), room);
    *g_utf8_offset_to_pointer(line, width) = '\0';
    progress_clear();
    fputs(line, stderr);
    shown_width = width;
}

/* Overwrites the line with spaces, which works on every terminal. */
void progress_clear(void)
{
    if (shown_width)
        fprintf(stderr, "\r%*s\r", shown_width, "");
    shown_width = 0;
}
