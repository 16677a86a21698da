/* The report as JUnit's XML: one test case for each point of the verdict. */
#include "common/words.h"
#include "details.h"
#include "format.h"
#include "html_parts.h"

enum { COMMAND_WIDTH = 200 };

/* A name has no pid, so that a CI server can follow it from run to run. */
static void print_point(FILE *stream, const struct point *point)
{
    const struct process *process = point->process;
    g_autofree char *details = process ? details_of(process, "") : g_strdup("");
    html_print(stream, "    <testcase classname=\"gleaner.%s\" name=\"%s\">\n",
               process ? html_line(process_name(process)) : "run",
               words_shorten(point->name, COMMAND_WIDTH));
    if (point->failure) {
        const char *type = !point->has_findings || !process ? "incomplete"
                           : process->errors->len           ? "memory error"
                                                            : "leak";
        html_print(stream, "      <failure type=\"%s\" message=\"%s\">%s</failure>\n", type,
                   html_line(point->failure), details);
    } else if (point->excuse) {
        html_print(stream, "      <skipped message=\"%s\"/>\n", html_line(point->excuse));
    }
    if (!point->failure && *details)
        html_print(stream, "      <system-out>%s</system-out>\n", details);
    fputs("    </testcase>\n", stream);
}

void format_junit(const struct page *page, const struct findings *findings)
{
    const GArray *points = findings->points;
    guint failures = 0, skipped = 0;
    for (guint i = 0; i < points->len; i++) {
        failures += g_array_index(points, struct point, i).failure != NULL;
        skipped += g_array_index(points, struct point, i).excuse != NULL;
    }
    fprintf(page->stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuites tests=\"%u\" failures=\"%u\" errors=\"0\">\n"
            "  <testsuite name=\"gleaner leaks\" tests=\"%u\" failures=\"%u\" errors=\"0\" "
            "skipped=\"%u\">\n",
            points->len, failures, points->len, failures, skipped);
    for (guint i = 0; i < points->len; i++)
        print_point(page->stream, &g_array_index(points, struct point, i));
    html_print(page->stream, "    <system-out>%s</system-out>\n", findings->summary);
    fputs("  </testsuite>\n</testsuites>\n", page->stream);
}
