/* Entries that hide a report's leaks, here and under Valgrind. They name functions and libraries,
 * and no lines or addresses, so they outlast a rebuild. */
#include <string.h>

#include "common/words.h"
#include "findings/matching.h"
#include "format.h"

/* By default Valgrind keeps 12 frames, of which its allocator may take two. */
enum { MOST_FRAMES = 10 };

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

static void add_function(GPtrArray *steps, const char *symbol)
{
    const size_t length = strcspn(symbol, ".");
    add_step(steps, "fun:", symbol, length, symbol[length] ? "*" : "");
}

/* Which frames glibc has, and their names, depend on its debug files. So a run of them is known by
 * the module of its last, without which the entry would hide all that the caller allocates. */
static void add_frame(GPtrArray *steps, const struct stack *stack, size_t position)
{
    const struct frame *frame = stack->frames[position],
                       *callee = position ? stack->frames[position - 1] : NULL;
    const char *module = words_base(frame->path);
    const bool goes_on = callee && !*callee->function && callee->path == frame->path;
    const bool is_glibc = frame_is_glibc(frame);
    if (is_glibc || (!*frame->function && (!*module || goes_on))) {
        add_any_frames(steps);
        if (!is_glibc || position + 1 == stack->shown ||
            frame_is_glibc(stack->frames[position + 1]))
            return;
    }
    if (*frame->function && !is_glibc) {
        add_function(steps, frame->symbol);
    } else {
        const char *version = strstr(module, ".so");
        add_step(steps, *frame->path == '/' ? "obj:*/" : "obj:*", module,
                 version ? (size_t)(version - module) : strlen(module), version ? ".so*" : "");
    }
}

/* `is_restored` asks for the stack as a build without tail calls would have it. */
static const char *make_steps(const struct stack *stack, bool is_of_free, bool is_restored)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    size_t first = stack_count_new(stack);
    g_ptr_array_add(steps, (char *)(is_of_free ? "fun:*" : first ? "fun:_Zn?m*" : "fun:*al*"));
    for (size_t i = first, count = 0; i < stack->shown; i++) {
        const char *vanished = stack->frames[i]->vanished;
        const bool is_signal = g_strcmp0(vanished, SIGNAL_RETURN) == 0;
        const bool has_gap = is_signal || (vanished && is_restored);
        count += has_gap ? 2 : 1;
        if (count > MOST_FRAMES)
            break;
        if (has_gap)
            add_any_frames(steps);
        if (has_gap && !is_signal)
            add_function(steps, vanished);
        add_frame(steps, stack, i);
    }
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

struct subject {
    const char *noun, *type, *description;
    const struct process *process;
    const struct stack *stack;
    bool is_of_free;
};

static void print_steps(FILE *stream, GHashTable *written, const struct subject *subject,
                        const char *steps)
{
    if (steps && !g_hash_table_add(written, (char *)words_format("%s%s", subject->type, steps)))
        return;
    fprintf(stream, "# %s in %s\n", subject->description,
            words_shorten(subject->process->command, G_MAXUINT8));
    if (steps)
        fprintf(stream, "{\n   %s from %s\n   %s\n   %s\n}\n\n", subject->noun,
                stack_outline(subject->stack), subject->type, steps);
    else
        fprintf(stream, "# No entry can match this %s, which has no stack.\n\n", subject->noun);
}

/* Valgrind's syntax has no optional frame, and "..." alone would hide other callers' leaks. */
static void print_entry(FILE *stream, GHashTable *written, const struct subject *subject)
{
    const char *steps = make_steps(subject->stack, subject->is_of_free, false);
    const char *restored = make_steps(subject->stack, subject->is_of_free, true);
    print_steps(stream, written, subject, steps);
    if (restored != steps)
        print_steps(stream, written, subject, restored);
}

void format_suppressions(const struct page *page, const struct findings *findings)
{
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < findings->errors->len; i++) {
        const struct merged_error *merged =
            &g_array_index(findings->errors, struct merged_error, i);
        const bool is_of_free = error_is_bad_free(&merged->error);
        print_entry(page->stream, written,
                    &(struct subject){"error", is_of_free ? "Memcheck:Free" : "Gleaner:Write",
                                      error_title(&merged->error), merged->first,
                                      error_stack(&merged->error), is_of_free});
    }
    for (guint i = 0; i < findings->leaks->len; i++) {
        const struct merged_leak *leak = findings->leaks->pdata[i];
        g_assert(leak->sightings->len > 0);
        /* Otherwise it would go on to hide these blocks once they are lost. */
        const char *type = leak->example->kind == LEAK_REACHABLE
                               ? "Memcheck:Leak\n   match-leak-kinds: reachable,possible"
                               : "Memcheck:Leak";
        print_entry(page->stream, written,
                    &(struct subject){"leak", type, amount_words(leak->total),
                                      g_array_index(leak->sightings, struct sighting, 0).first,
                                      leak->example->stack, false});
    }
    fprintf(page->stream, "# gleaner: %s\n", findings->summary);
}
