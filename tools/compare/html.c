/* The comparison as one HTML page, which has no script and loads nothing. */
#include <sys/utsname.h>
#include <unistd.h>

#include "charts.h"
#include "figures.h"
#include "formats.h"
#include "sheet.h"

/* They stand out on both backgrounds, and the first six are apart for colour-blind eyes too. */
static const char *const colours[MOST_CONTENDERS] = {"#8a8f98", "#d55e00", "#1f86c9", "#009e73",
                                                     "#cc79a7", "#d99a00", "#7a5fd0", "#56b4e9",
                                                     "#a0703c", "#8aa320", "#e0446b", "#20a8a8"};

static const char style[] =
    ":root{color-scheme:light dark;--ink:#1c2024;--faint:#5f6670;--rule:#dfe2e6;--paper:#fff;"
    "--bad:#b3261e}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e6e8eb;--faint:#a0a6b0;--rule:#353a41;"
    "--paper:#16181c;--bad:#ff8a80}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:1040px;margin:2em auto;padding:0 1em}\n"
    "h1{font-size:1.4em;margin:0}h2{font-size:1.1em;margin:1.8em 0 .2em}\n"
    "pre{white-space:pre-wrap;overflow-wrap:anywhere}p{margin:.4em 0}li{overflow-wrap:anywhere}\n"
    ".faint,small{color:var(--faint)}.bad{color:var(--bad);font-weight:600}\n"
    ".wide{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:14px}\n"
    "th,td{padding:.4em .5em;border-bottom:1px solid var(--rule);text-align:left;"
    "vertical-align:top;white-space:nowrap}\n"
    ".figure{text-align:right;font-variant-numeric:tabular-nums}small{display:block}\n"
    "i{display:inline-block;width:.75em;height:.75em;margin-right:.45em;border-radius:2px;"
    "background:currentColor}.legend span{margin-right:1.2em;white-space:nowrap}\n"
    "svg{width:100%;min-width:640px}svg text{font-size:13px;fill:var(--faint)}\n"
    "svg .name{font-weight:600;fill:var(--ink)}rect,circle{fill:currentColor}\n"
    "polyline,.cross,.floor{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round}\n"
    ".floor{stroke-width:1}.grid{stroke:var(--rule)}g:hover polyline{stroke-width:4}\n";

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
    g_autoptr(GPtrArray) notes = sheet_notes(comparison);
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
    fputs(style, stream);
    for (size_t i = 0; i < comparison->result_count; i++)
        fprintf(stream, ".s%zu{color:%s}", i, colours[i]);
    fputs("\n</style>\n</head>\n<body>\n<h1>Allocators compared</h1>\n", stream);
    write_element(stream, "<pre>", command, "</pre>\n");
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
