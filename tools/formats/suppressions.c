/* Entries that hide a report's leaks, here and under Valgrind. They name functions and libraries,
 * and no lines or addresses, so they outlast a rebuild. */
#include <string.h>

#include "common/words.h"
#include "findings/matching.h"
#include "format.h"

/* Valgrind's limit for one entry. */
enum { MOST_STEPS = 24 };

/* What a pattern cannot spell becomes a wildcard. */
static void add_step(GPtrArray *steps, const char *prefix, const char *name, size_t length,
                     const char *suffix)
{
    GString *step = g_string_new(prefix);
    for (size_t i = 0; i < length; i++) {
        bool is_trimmed = name[i] == ' ' && i + 1 == length;
        g_string_append_c(step,
                          g_ascii_iscntrl(name[i]) || name[i] == '@' || is_trimmed ? '?' : name[i]);
    }
    g_string_append(step, suffix);
    g_ptr_array_add(steps, (char *)words_take(g_string_free(step, false)));
}

static void add_any_frames(GPtrArray *steps)
{
    if (strcmp(steps->pdata[steps->len - 1], "...") != 0)
        g_ptr_array_add(steps, (char *)"...");
}

static void add_frame(GPtrArray *steps, const struct frame *frame, const struct frame *callee)
{
    const char *module = words_base(frame->path);
    bool goes_on = callee && !*callee->function && callee->path == frame->path;
    /* Which frames glibc has, and their names, depend on its debug files. */
    if (frame_is_glibc(frame) || (!*frame->function && (!*module || goes_on))) {
        add_any_frames(steps);
    } else if (*frame->function) {
        size_t length = strcspn(frame->symbol, ".");
        add_step(steps, "fun:", frame->symbol, length, frame->symbol[length] ? "*" : "");
    } else {
        const char *version = strstr(module, ".so");
        add_step(steps, *frame->path == '/' ? "obj:*/" : "obj:*", module,
                 version ? (size_t)(version - module) : strlen(module), version ? ".so*" : "");
    }
}

static const char *make_steps(const struct stack *stack)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    size_t first = stack_count_new(stack);
    g_ptr_array_add(steps, (char *)(first ? "fun:_Zn?m*" : "fun:*al*"));
    for (size_t i = first; i < stack->shown && steps->len < MOST_STEPS; i++)
        add_frame(steps, stack->frames[i], i > first ? stack->frames[i - 1] : NULL);
    if (strcmp(steps->pdata[steps->len - 1], "...") == 0)
        g_ptr_array_set_size(steps, (gint)steps->len - 1);
    /* An entry that named only the allocator would hide every leak, so the caller's module is
     * added. */
    if (steps->len == 1 && first < stack->shown && *stack->frames[first]->path) {
        const char *module = words_base(stack->frames[first]->path);
        add_step(steps, "obj:*", module, strlen(module), "");
    }
    if (steps->len == 1)
        return NULL;
    g_ptr_array_add(steps, NULL);
    return words_take(g_strjoinv("\n   ", (char **)steps->pdata));
}

void format_suppressions(const struct page *page, const struct findings *findings)
{
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < findings->leaks->len; i++) {
        const struct merged_leak *leak = findings->leaks->pdata[i];
        g_assert(leak->sightings->len > 0);
        const struct process *process = g_array_index(leak->sightings, struct sighting, 0).first;
        const char *steps = make_steps(leak->example->stack);
        if (g_hash_table_contains(written, steps))
            continue;
        if (steps)
            g_hash_table_add(written, (char *)steps);
        fprintf(page->stream, "# %s in %s\n", amount_words(leak->total),
                words_shorten(process->command, G_MAXUINT8));
        if (steps)
            fprintf(page->stream, "{\n   leak from %s\n   Memcheck:Leak\n   %s\n}\n\n",
                    stack_outline(leak->example->stack), steps);
        else
            fputs("# No entry can match this leak, which has no stack.\n\n", page->stream);
    }
    fprintf(page->stream, "# gleaner: %s\n", findings->summary);
}
