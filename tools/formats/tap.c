/* The report for a test harness: one test for each point of the verdict. */
#include "common/words.h"
#include "details.h"
#include "format.h"

enum { COMMAND_WIDTH = 200 };

/* In a test's line, # would begin a directive. */
static void print_description(FILE *stream, const char *text, long width)
{
    for (text = words_shorten(text, width); *text; text++) {
        if (*text == '#' || *text == '\\')
            fputc('\\', stream);
        fputc(*text, stream);
    }
}

static void print_point(FILE *stream, guint number, const struct point *point)
{
    fprintf(stream, "%sok %u - ", point->failure ? "not " : "", number);
    print_description(stream, point->name, COMMAND_WIDTH);
    if (point->process)
        fprintf(stream, " (pid %d)", point->process->pid);
    if (point->excuse) {
        fputs(" # SKIP ", stream);
        print_description(stream, point->excuse, G_MAXLONG);
    }
    fputc('\n', stream);
    if (point->failure && !point->has_findings)
        fprintf(stream, "#   %s\n", words_shorten(point->failure, G_MAXLONG));
    g_autofree char *details = point->process ? details_of(point->process, "#   ") : NULL;
    fputs(details ? details : "", stream);
}

void format_tap(const struct page *page, const struct findings *findings)
{
    fprintf(page->stream, "1..%u\n", findings->points->len);
    for (guint i = 0; i < findings->points->len; i++)
        print_point(page->stream, i + 1, &g_array_index(findings->points, struct point, i));
    fprintf(page->stream, "# %s\n", findings->summary);
}
