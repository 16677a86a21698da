/* The report for a terminal or a log. */
#include "text.h"

#include <string.h>

#include "common/words.h"

/* What is shown without --verbose. */
enum {
    MOST_LEAKS = 10,
    MOST_HEADINGS = 30,
    MOST_FRAME_LINES = 24,
    MOST_EXAMPLES = 4,
    MOST_REMARKS = 20
};
enum { COMMAND_WIDTH = 120, NAME_WIDTH = 120, NAME_COLUMN = 32, OFFSETS_IN_LINE = 6 };

const char *page_paint(const struct page *page, const char *style, const char *text)
{
    const char *line = words_shorten(text, G_MAXLONG);
    if (!page->colour || !*line)
        return line;
    return words_format("\033[%sm%s\033[0m", style, line);
}

static const char *clip(const struct page *page, const char *text, long width)
{
    return words_shorten(text, page->verbose ? G_MAXLONG : width);
}

size_t page_how_many(const struct page *page, size_t count, size_t most)
{
    return page->verbose ? count : MIN(count, most);
}

static void print_rest(const struct page *page, size_t count, const char *noun)
{
    if (count)
        fprintf(page->stream, "    and %s\n", words_count(count, noun));
}

/* Frames of one module that have no names share a line. Returns the position after them. */
static size_t print_unnamed(const struct page *page, const struct stack *stack, size_t first,
                            size_t count)
{
    const struct frame *frame = stack->frames[first];
    fprintf(page->stream, "    %s", page_paint(page, BOLD, frame_name(frame)));
    size_t next = first + 1;
    for (; next < MIN(count, first + OFFSETS_IN_LINE); next++) {
        const struct frame *caller = stack->frames[next];
        if (*caller->function || *caller->file || caller->module != frame->module)
            break;
        fprintf(page->stream, " < +0x%" G_GINT64_MODIFIER "x", caller->offset);
    }
    fputc('\n', page->stream);
    return next;
}

void page_print_stack(const struct page *page, const char *title, const struct stack *stack)
{
    size_t count = page->verbose ? stack->count : stack->shown, next = 0;
    long column = 0;
    for (size_t i = 0; i < count; i++) {
        long width = g_utf8_strlen(stack->frames[i]->function, -1);
        column = width <= NAME_COLUMN ? MAX(column, width) : column;
    }

    fprintf(page->stream, "  %s%s\n", title, count ? "" : " an unknown place");
    for (size_t lines = page_how_many(page, count, MOST_FRAME_LINES); lines && next < count;
         lines--) {
        const struct frame *frame = stack->frames[next];
        if (!*frame->function && !*frame->file) {
            next = print_unnamed(page, stack, next, count);
            continue;
        }
        const char *name = clip(page, frame_name(frame), NAME_WIDTH);
        fprintf(page->stream, "    %s%*s  %s%s\n",
                page_paint(page, frame_is_glibc(frame) ? FAINT : BOLD, name),
                (int)MAX(0, column - g_utf8_strlen(name, -1)), "",
                page_paint(page, CYAN, frame_location(frame)), frame->inlined ? " (inlined)" : "");
        next++;
    }
    print_rest(page, count - next, "more frame");
}

static void print_holds_in_full(const struct page *page, const GArray *holds)
{
    for (guint i = 0; i < holds->len; i++) {
        const struct part *part = &g_array_index(holds, struct part, i);
        page_print_stack(page, words_format("holds %s from", amount_words(part->amount)),
                         part->stack);
    }
}

/* Stacks with the same outline share a line. */
static void print_holds(const struct page *page, const GArray *holds)
{
    const char *outlines[MOST_EXAMPLES] = {0};
    struct amount sums[MOST_EXAMPLES + 1] = {0};
    for (guint i = 0; i < holds->len; i++) {
        const struct part *part = &g_array_index(holds, struct part, i);
        const char *outline = stack_outline(part->stack);
        size_t line = 0;
        while (line < MOST_EXAMPLES && outlines[line] && outlines[line] != outline)
            line++;
        if (line < MOST_EXAMPLES)
            outlines[line] = outline;
        amount_add(&sums[line], part->amount);
    }
    if (holds->len)
        fputs("  holds\n", page->stream);
    for (size_t line = 0; line <= MOST_EXAMPLES && sums[line].blocks; line++)
        fprintf(page->stream, "    %s from %s\n", amount_words(sums[line]),
                line < MOST_EXAMPLES ? outlines[line] : "other places");
}

static void print_ring(const struct page *page, const struct leak *leak)
{
    if (!leak->ring->len)
        return;
    fprintf(page->stream, "  a ring of %s\n", words_count(leak->ring_length, "block"));
    for (guint i = 0, run = 1; i < leak->ring->len; i++, run++) {
        const struct part *part = &g_array_index(leak->ring, struct part, i);
        if (i + 1 < leak->ring->len && part[1].stack->place == part->stack->place &&
            part[1].amount.bytes == part->amount.bytes)
            continue;
        fprintf(page->stream, "    %s %s of %s from %s\n", i + 1 == run ? "  " : "->",
                words_count(run, "block"), words_count(part->amount.bytes, "byte"),
                stack_outline(part->stack));
        run = 0;
    }
    if (leak->ring_length > leak->ring->len)
        fprintf(page->stream, "    -> %s\n",
                words_count(leak->ring_length - leak->ring->len, "more block"));
    fputs("    -> back to the first\n", page->stream);
}

static void print_sightings(const struct page *page, const struct merged_leak *leak)
{
    size_t rest = leak->process_count;
    fputs("  in\n", page->stream);
    for (size_t i = 0; i < page_how_many(page, leak->sightings->len, MOST_EXAMPLES); i++) {
        const struct sighting *sighting = &g_array_index(leak->sightings, struct sighting, i);
        fprintf(page->stream, "    %s  (%s", clip(page, sighting->first->command, COMMAND_WIDTH),
                findings_who(sighting->first, sighting->count));
        if (leak->sightings->len > 1)
            fprintf(page->stream, ", %s", words_count(sighting->amount.bytes, "byte"));
        fputs(")\n", page->stream);
        rest -= sighting->count;
    }
    print_rest(page, rest, "more process");
}

static const char *heading(const struct page *page, size_t number, const struct merged_leak *leak)
{
    return page_paint(page, RED, words_format("Leak %zu: %s", number, amount_words(leak->total)));
}

static void print_leaks(const struct page *page, const GPtrArray *leaks)
{
    size_t count = page_how_many(page, leaks->len, MOST_LEAKS);
    for (size_t i = 0; i < count; i++) {
        const struct merged_leak *leak = leaks->pdata[i];
        fprintf(page->stream, "%s (%s)\n", heading(page, i + 1, leak), findings_cause(leak));
        page_print_stack(page, "allocated at", leak->example->stack);
        if (leak->example->lost_at->count)
            page_print_stack(page, "lost at the free in", leak->example->lost_at);
        print_ring(page, leak->example);
        (page->verbose ? print_holds_in_full : print_holds)(page, leak->holds);
        print_sightings(page, leak);
        fputc('\n', page->stream);
    }

    for (size_t i = count; i < MIN(leaks->len, MOST_HEADINGS); i++) {
        const struct merged_leak *leak = leaks->pdata[i];
        const struct process *process = g_array_index(leak->sightings, struct sighting, 0).first;
        fprintf(page->stream, "%s from %s, in %s\n", heading(page, i + 1, leak),
                stack_outline(leak->example->stack),
                clip(page, words_base(process_program(process)), NAME_COLUMN));
    }
    if (count < leaks->len)
        fprintf(page->stream, "--verbose shows all %s in full.\n\n",
                words_count(leaks->len, "leak"));
}

static void print_errors(const struct page *page, const GArray *errors)
{
    const size_t count = page_how_many(page, errors->len, MOST_LEAKS);
    for (size_t i = 0; i < count; i++) {
        const struct merged_error *merged = &g_array_index(errors, struct merged_error, i);
        const struct error *error = &merged->error;
        fprintf(page->stream, "%s\n",
                page_paint(page, RED, words_format("Error %zu: %s", i + 1, error_title(error))));
        for (enum moment moment = 0; moment < MOMENTS; moment++)
            if (error->at[moment]->count)
                page_print_stack(page, error_caption(error, moment), error->at[moment]);
        fprintf(page->stream, "  %s\n\n", findings_occurrence(merged));
    }
    if (count < errors->len)
        fprintf(page->stream, "--verbose shows all %s.\n\n", words_count(errors->len, "error"));
}

static void print_other_points(const struct page *page, const GArray *points)
{
    size_t count = 0;
    for (guint i = 0; i < points->len; i++) {
        const struct point *point = &g_array_index(points, struct point, i);
        if (point->process)
            continue;
        if (count++ == 0)
            fprintf(page->stream, "%s\n", page_paint(page, YELLOW, "Incomplete"));
        fprintf(page->stream, "  %s\n    %s\n", clip(page, point->name, COMMAND_WIDTH),
                words_shorten(point->failure ? point->failure : point->excuse, G_MAXLONG));
    }
    fputs(count ? "\n" : "", page->stream);
}

static void print_omissions(const struct page *page, const GArray *omissions)
{
    if (!omissions->len)
        return;
    fprintf(page->stream, "%s\n", page_paint(page, BOLD, "Left out"));
    for (guint i = 0; i < omissions->len; i++)
        fprintf(page->stream, "  %s\n",
                findings_omission(&g_array_index(omissions, struct omission, i),
                                  page_how_many(page, SIZE_MAX, MOST_HEADINGS)));
    fputc('\n', page->stream);
}

void page_print_remarks(const struct page *page, const char *title, const GArray *remarks)
{
    size_t count = page_how_many(page, remarks->len, MOST_REMARKS);
    if (!count)
        return;
    fprintf(page->stream, "%s\n", page_paint(page, YELLOW, title));
    for (size_t i = 0; i < count; i++) {
        const struct remark *remark = &g_array_index(remarks, struct remark, i);
        fprintf(page->stream, "  %s  (%s)\n    %s\n",
                clip(page, remark->first->command, COMMAND_WIDTH),
                findings_who(remark->first, remark->count), words_shorten(remark->text, G_MAXLONG));
    }
    if (count < remarks->len)
        fprintf(page->stream, "  and %zu more, which --verbose shows\n", remarks->len - count);
    fputc('\n', page->stream);
}

static void print_uses(const struct page *page, const GArray *uses)
{
    if (!uses->len)
        return;
    fprintf(page->stream, "%s\n", page_paint(page, BOLD, "Suppressions used"));
    for (guint i = 0; i < uses->len; i++) {
        const struct use *use = &g_array_index(uses, struct use, i);
        fprintf(page->stream, "  %s  (%s): %s%s%s\n", clip(page, use->name, NAME_WIDTH),
                words_shorten(use->source, G_MAXLONG), words_count(use->count, "time"),
                use->amount.blocks ? ", " : "",
                use->amount.blocks ? amount_words(use->amount) : "");
    }
    fputc('\n', page->stream);
}

void format_text(const struct page *page, const struct findings *findings)
{
    print_errors(page, findings->errors);
    print_leaks(page, findings->leaks);
    print_other_points(page, findings->points);
    page_print_remarks(page, "Not checked", findings->unchecked);
    page_print_remarks(page, "Notes", findings->notes);
    print_omissions(page, findings->left_out);
    print_uses(page, findings->report->uses);
    const char *style = findings_leave_doubt(findings) ? YELLOW : GREEN;
    fprintf(page->stream, "gleaner: %s\n",
            page_paint(page, findings_fail(findings) ? RED : style, findings->summary));
}
