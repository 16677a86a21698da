/* The report for a test harness: one test for each process. */
#include "common/words.h"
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

static void print_stack(FILE *stream, const struct stack *stack)
{
    for (size_t i = 0; i < stack->shown; i++) {
        const char *location = frame_location(stack->frames[i]);
        fprintf(stream, "#     %s%s%s\n", words_shorten(frame_name(stack->frames[i]), G_MAXLONG),
                *location ? "  " : "", words_shorten(location, G_MAXLONG));
    }
}

static void print_leak(FILE *stream, const struct leak *leak)
{
    fprintf(stream, "#   %s (%s), allocated at\n", amount_words(leak_total(leak)),
            leak_kind_name(leak->kind));
    print_stack(stream, leak->stack);
    if (leak->lost_at->count)
        fputs("#   lost at the free in\n", stream);
    print_stack(stream, leak->lost_at);
}

static void print_process(FILE *stream, guint number, const struct process *process)
{
    g_autoptr(GPtrArray) leaks = g_ptr_array_new();
    for (guint i = 0; i < process->leaks->len; i++) {
        struct leak *leak = process->leaks->pdata[i];
        if (!leak->known)
            g_ptr_array_add(leaks, leak);
    }

    fprintf(stream, "%sok %u - ", leaks->len ? "not " : "", number);
    print_description(stream, process->command, COMMAND_WIDTH);
    fprintf(stream, " (pid %d)", process->pid);
    if (process->unchecked) {
        fputs(leaks->len ? "\n#   not checked: " : " # SKIP not checked: ", stream);
        print_description(stream, process->unchecked, G_MAXLONG);
    }
    fputc('\n', stream);
    for (guint i = 0; i < process->notes->len; i++)
        fprintf(stream, "#   note: %s\n", words_shorten(process->notes->pdata[i], G_MAXLONG));
    for (guint i = 0; i < leaks->len; i++)
        print_leak(stream, leaks->pdata[i]);
}

void format_tap(const struct page *page, const struct findings *findings)
{
    const GPtrArray *processes = findings->report->processes;
    fprintf(page->stream, "1..%u\n", processes->len);
    for (guint i = 0; i < processes->len; i++)
        print_process(page->stream, i + 1, processes->pdata[i]);
    fprintf(page->stream, "# %s\n", findings->summary);
}
