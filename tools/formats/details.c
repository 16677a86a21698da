#include "details.h"

#include "common/words.h"

struct lines {
    GString *text;
    const char *prefix;
};

static void add_line(const struct lines *lines, const char *line)
{
    g_string_append_printf(lines->text, "%s%s\n", lines->prefix, words_shorten(line, G_MAXLONG));
}

static void add_stack(const struct lines *lines, const char *caption, const struct stack *stack)
{
    add_line(lines, caption);
    for (size_t i = 0; i < stack->shown; i++) {
        const char *location = frame_location(stack->frames[i]);
        add_line(lines, words_format("  %s%s%s", frame_name(stack->frames[i]),
                                     *location ? "  " : "", location));
    }
}

static void add_error(const struct lines *lines, const struct error *error)
{
    add_line(lines, words_format("%s (%s)", error_title(error), words_count(error->count, "time")));
    for (enum moment moment = 0; moment < MOMENTS; moment++)
        if (error->at[moment]->count)
            add_stack(lines, error_caption(error, moment), error->at[moment]);
}

static void add_leak(const struct lines *lines, const struct leak *leak)
{
    add_stack(lines,
              words_format("%s (%s%s%s), allocated at", amount_words(leak_total(leak)),
                           leak_kind_name(leak->kind), leak->keeper ? " from " : "",
                           leak->keeper ? leak->keeper : ""),
              leak->stack);
    if (leak->lost_at->count)
        add_stack(lines, "lost at the free in", leak->lost_at);
}

char *details_of(const struct process *process, const char *prefix)
{
    const struct lines lines = {g_string_new(""), prefix};
    if (process->unchecked && (process->leaks->len || process->errors->len))
        add_line(&lines, words_format("not checked: %s", process->unchecked));
    for (guint i = 0; i < process->notes->len; i++)
        add_line(&lines, words_format("note: %s", (const char *)process->notes->pdata[i]));
    for (guint i = 0; i < process->errors->len; i++)
        add_error(&lines, &g_array_index(process->errors, struct error, i));
    for (guint i = 0; i < process->leaks->len; i++) {
        const struct leak *leak = process->leaks->pdata[i];
        if (!leak->known)
            add_leak(&lines, leak);
    }
    return g_string_free(lines.text, false);
}
