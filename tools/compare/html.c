/* The comparison as one HTML page, which has no script and loads nothing. */
#include <sys/utsname.h>
#include <unistd.h>

#include "charts.h"
#include "common/stylesheet.h"
#include "figures.h"
#include "formats.h"
#include "notes.h"
#include "sheet.h"

/* These colours stand out on light and dark backgrounds, and colour-blind readers can tell the
 * first six apart. */
static const char *const colours[MOST_CONTENDERS] = {"#8a8f98", "#d55e00", "#1f86c9", "#009e73",
                                                     "#cc79a7", "#d99a00", "#7a5fd0", "#56b4e9",
                                                     "#a0703c", "#8aa320", "#e0446b", "#20a8a8"};

static void write_element(FILE *stream, const char *before, const char *text, const char *after)
{
    if (text) {
        g_autofree char *escaped = g_markup_escape_text(text, -1);
        fprintf(stream, "%s%s%s", before, escaped, after);
    }
}

static const char *class_of(const struct comparison *comparison, const struct result *result,
                            enum column column)
{
    if (column >= FIRST_FIGURE_COLUMN)
        return "figure";
    if (column == COLUMN_STATUS && result->worst->measurement->ending != ENDING_OK)
        return "bad";
    const bool differs =
        result->output == LIKENESS_DIFFERENT && comparison->reference->output == LIKENESS_SAME;
    return column == COLUMN_OUTPUT && differs ? "bad" : "word";
}

static void write_table(const struct comparison *comparison, FILE *stream)
{
    fputs("<div class=\"wide\"><table>\n<tr>", stream);
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        write_element(stream, column < FIRST_FIGURE_COLUMN ? "<th>" : "<th class=\"figure\">",
                      sheet_headings[column], "</th>");
    for (size_t i = 0; i < comparison->result_count; i++) {
        const struct result *result = &comparison->results[i];
        fputs("</tr>\n<tr>", stream);
        for (enum column column = 0; column < COLUMN_COUNT; column++) {
            const struct cell cell = sheet_cell(comparison, result, column);
            fprintf(stream, "<td class=\"%s\">", class_of(comparison, result, column));
            if (column == COLUMN_ALLOCATOR)
                fprintf(stream, "<i class=\"s%zu\"></i>", i);
            write_element(stream, "", cell.text, "");
            write_element(stream, " <b>", cell.ratio, "</b>");
            write_element(stream, "<small>", cell.spread, "</small>");
            fputs("</td>", stream);
        }
    }
    fputs("</tr>\n</table></div>\n", stream);
    write_element(stream, "<p class=\"faint\">", sheet_caption(comparison), "</p>\n<ul>\n");
    g_autoptr(GPtrArray) notes = notes_gather(comparison);
    for (guint i = 0; i < notes->len; i++)
        write_element(stream, "<li>", notes->pdata[i], "</li>\n");
    fputs("</ul>\n", stream);
}

static void write_footer(const struct comparison *comparison, FILE *stream)
{
    struct utsname system;
    uname(&system);
    fprintf(stream, "<p class=\"faint\">Gleaner " PACKAGE_VERSION ", %ld processors",
            sysconf(_SC_NPROCESSORS_ONLN));
    write_element(stream, ", Linux ", figure_name(system.release), "");
    if (*comparison->settings.text)
        write_element(stream, ", " OPTIONS_VARIABLE "=", figure_name(comparison->settings.text),
                      "");
    fputs("</p>\n", stream);
}

void comparison_write_html(const struct comparison *comparison, FILE *stream)
{
    const char *command = figure_command(comparison->job.arguments);
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n",
          stream);
    write_element(stream, "<title>gleaner compare: ", command, "</title>\n<style>\n");
    fputs(stylesheet, stream);
    for (size_t i = 0; i < comparison->result_count; i++)
        fprintf(stream, ".s%zu{color:%s}", i, colours[i]);
    fputs("\n</style>\n</head>\n<body>\n<h1>Allocators compared</h1>\n", stream);
    write_element(stream, "<pre>", sheet_subject(comparison), "</pre>\n");
    write_table(comparison, stream);

    fputs("<h2>Memory over time</h2>\n<p class=\"faint\">Resident memory of all the program's "
          "processes, in the run of median time. A cross ends a run that did not exit.</p>\n"
          "<div class=\"wide\">\n",
          stream);
    chart_memory(comparison, stream);
    fputs("</div>\n<h2>Pauses</h2>\n<p class=\"faint\">How often the collector stopped the program "
          "for how long, in all runs. Each grid line is ten times the one before.</p>\n"
          "<div class=\"wide\">\n",
          stream);
    chart_pauses(comparison, stream);
    fputs("</div>\n", stream);
    write_footer(comparison, stream);
    fputs("</body>\n</html>\n", stream);
}
