/* The report as one page that needs no other file. */
#include "common/words.h"
#include "format.h"
#include "html_parts.h"

enum { OPEN_LEAKS = 5, MOST_ROWS = 50 };

static void print_rest(FILE *stream, guint count, const char *noun)
{
    if (count > MOST_ROWS)
        html_print(stream, "<p class=soft>and %s</p>\n", words_count(count - MOST_ROWS, noun));
}

static void print_holds(FILE *stream, const GArray *holds)
{
    if (holds->len)
        fputs("<h3>Holds</h3>\n", stream);
    for (guint i = 0; i < MIN(holds->len, MOST_ROWS); i++) {
        const struct part *part = &g_array_index(holds, struct part, i);
        html_print(stream, "<details><summary class=code>%s from %s</summary>\n",
                   amount_words(part->amount), stack_outline(part->stack));
        html_stack(stream, part->stack);
        fputs("</details>\n", stream);
    }
    print_rest(stream, holds->len, "more place");
}

static void print_sightings(FILE *stream, const GArray *sightings)
{
    fputs("<h3>In</h3>\n<table class=code>\n", stream);
    for (guint i = 0; i < MIN(sightings->len, MOST_ROWS); i++) {
        const struct sighting *sighting = &g_array_index(sightings, struct sighting, i);
        html_print(stream, "<tr><td>%s<td class=\"soft amount\">%s<td class=\"soft amount\">%s\n",
                   html_line(sighting->first->command),
                   findings_who(sighting->first, sighting->count),
                   words_count(sighting->amount.bytes, "byte"));
    }
    fputs("</table>\n", stream);
    print_rest(stream, sightings->len, "more command");
}

static void print_leak(FILE *stream, guint number, const struct merged_leak *leak)
{
    const struct leak *example = leak->example;
    html_print(stream,
               "<details class=leak id=leak%u%s><summary><b class=bad>Leak %u: %s</b> from "
               "<code>%s</code> <span class=soft>(%s)</span></summary>\n<h3>Allocated at</h3>\n",
               number, number <= OPEN_LEAKS ? " open" : "", number, amount_words(leak->total),
               stack_outline(example->stack), findings_cause(leak));
    html_stack(stream, example->stack);
    if (example->lost_at->count) {
        fputs("<h3>Lost at the free in</h3>\n", stream);
        html_stack(stream, example->lost_at);
    }
    if (example->ring->len) {
        fputs("<h3>The cycle</h3>\n", stream);
        html_ring(stream, example);
    }
    print_holds(stream, leak->holds);
    print_sightings(stream, leak->sightings);
    fputs("</details>\n", stream);
}

static void print_errors(FILE *stream, const GArray *errors)
{
    if (errors->len)
        fputs("<h2>Errors</h2>\n", stream);
    for (guint i = 0; i < errors->len; i++) {
        const struct merged_error *merged = &g_array_index(errors, struct merged_error, i);
        const struct error *error = &merged->error;
        html_print(stream,
                   "<details class=leak%s><summary><b class=bad>Error %u: %s</b> "
                   "<span class=soft>%s</span></summary>\n",
                   i < OPEN_LEAKS ? " open" : "", i + 1, error_title(error),
                   findings_occurrence(merged));
        for (enum moment moment = 0; moment < MOMENTS; moment++) {
            const char *caption = error_caption(error, moment);
            if (!error->at[moment]->count)
                continue;
            html_print(stream, "<h3>%c%s</h3>\n", g_ascii_toupper(*caption), caption + 1);
            html_stack(stream, error->at[moment]);
        }
        fputs("</details>\n", stream);
    }
}

static void print_other_points(FILE *stream, const GArray *points)
{
    for (guint i = 0; i < points->len; i++) {
        const struct point *point = &g_array_index(points, struct point, i);
        if (!point->process)
            html_print(stream, "<p><code>%s</code>: %s</p>\n", html_line(point->name),
                       html_line(point->failure ? point->failure : point->excuse));
    }
}

static void print_omissions(FILE *stream, const GArray *omissions)
{
    if (omissions->len)
        fputs("<h2>Left out</h2>\n", stream);
    for (guint i = 0; i < omissions->len; i++)
        html_print(stream, "<p>%s</p>\n",
                   findings_omission(&g_array_index(omissions, struct omission, i), SIZE_MAX));
}

static void print_remarks(FILE *stream, const char *title, const GArray *remarks)
{
    if (!remarks->len)
        return;
    html_print(stream, "<h2>%s</h2>\n<ul>\n", title);
    for (guint i = 0; i < remarks->len; i++) {
        const struct remark *remark = &g_array_index(remarks, struct remark, i);
        html_print(stream, "<li><code>%s</code> <span class=soft>(%s)</span><br>%s\n",
                   html_line(remark->first->command), findings_who(remark->first, remark->count),
                   html_line(remark->text));
    }
    fputs("</ul>\n", stream);
}

static void print_uses(FILE *stream, const GArray *uses)
{
    if (!uses->len)
        return;
    fputs("<h2>Suppressions used</h2>\n<table class=code>\n", stream);
    for (guint i = 0; i < uses->len; i++) {
        const struct use *use = &g_array_index(uses, struct use, i);
        html_print(stream, "<tr><td>%s<td class=soft>%s<td class=amount>%s<td class=amount>%s\n",
                   html_line(use->name), html_line(use->source), words_count(use->count, "time"),
                   amount_words(use->amount));
    }
    fputs("</table>\n", stream);
}

/* What a leak holds stands beside it. */
static void print_flame(FILE *stream, const GPtrArray *leaks)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct flame_entry));
    for (guint i = 0; i < leaks->len; i++) {
        const struct merged_leak *leak = leaks->pdata[i];
        const struct process *process = g_array_index(leak->sightings, struct sighting, 0).first;
        struct flame_entry entry = {.group = words_base(process_program(process)),
                                    .stack = leak->example->stack,
                                    .label = words_format("Leak %u", i + 1),
                                    .card = i + 1,
                                    .bytes = leak->own.bytes};
        g_array_append_val(entries, entry);
        entry.label = words_take(g_strconcat(entry.label, " holds", NULL));
        entry.bytes = leak->indirect.bytes;
        if (entry.bytes)
            g_array_append_val(entries, entry);
    }
    html_flame(stream, "Flame graph of leaked bytes", "all leaks", entries);
}

void format_html(const struct page *page, const struct findings *findings)
{
    FILE *stream = page->stream;
    const GPtrArray *leaks = findings->leaks;
    html_begin(stream, "Leak report");
    html_print(stream, "<p class=%s><b>%s</b></p>\n",
               findings_fail(findings) || findings_leave_doubt(findings) ? "bad" : "good",
               findings->summary);
    print_other_points(stream, findings->points);
    print_errors(stream, findings->errors);
    print_flame(stream, leaks);
    print_remarks(stream, "Not checked", findings->unchecked);
    if (leaks->len)
        fputs("<h2>Leaks</h2>\n", stream);
    for (guint i = 0; i < leaks->len; i++)
        print_leak(stream, i + 1, leaks->pdata[i]);
    print_remarks(stream, "Notes", findings->notes);
    print_omissions(stream, findings->left_out);
    print_uses(stream, findings->report->uses);
    html_end(stream);
}
