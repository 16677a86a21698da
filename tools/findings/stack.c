#include "stack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/words.h"

enum { OUTLINE_FRAMES = 3, OUTLINE_NAME_WIDTH = 48 };

/* This is declared here because the C++ runtime's header is not valid C. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

const char *const allocator_symbols[] = {
    "malloc",         "calloc",        "realloc", "reallocarray", "memalign",
    "posix_memalign", "aligned_alloc", "valloc",  "pvalloc",      NULL};
const char *const releaser_symbols[] = {"free",    "realloc", "_ZdlPv", "_ZdaPv",
                                        "_ZdlPvm", "_ZdaPvm", NULL};

bool symbol_is_mangled(const char *symbol)
{
    return symbol && g_str_has_prefix(symbol, "_Z");
}

const char *symbol_readable(const char *symbol)
{
    g_autofree char *plain = g_strndup(symbol, strcspn(symbol, "."));
    char *demangled = symbol_is_mangled(plain) ? __cxa_demangle(plain, NULL, NULL, NULL) : NULL;
    const char *kept = words_keep(demangled ? demangled : plain);
    free(demangled);
    return kept;
}

/* Returns where the brackets open, if the text up to `end` ends in such; and otherwise `end`. */
static const char *skip_back(const char *text, const char *end, const char brackets[2])
{
    int depth = 0;
    for (const char *place = end; place > text && end[-1] == brackets[1];) {
        place--;
        depth += (*place == brackets[1]) - (*place == brackets[0]);
        if (depth == 0)
            return place;
    }
    return end;
}

const char *function_stem(const char *function)
{
    const char *parameters = strrchr(function, ')'), *end = strchr(function, '\0');
    if (parameters && strcmp(function, "operator()") != 0)
        end = skip_back(function, parameters + 1, "()");
    end = skip_back(function, end, "<>");
    const char *start = end;
    while (start > function && !strchr(": ", start[-1]))
        start--;
    return words_take(g_strndup(start, (size_t)(end - start)));
}

static bool is_bare(const char *function)
{
    return !strchr(function, '(') || strcmp(function, "operator()") == 0;
}

bool functions_agree(const char *one, const char *other)
{
    return one == other ||
           (is_bare(one) != is_bare(other) && function_stem(one) == function_stem(other));
}

static guint hash_frame(const void *key)
{
    const struct frame *frame = key;
    const void *const strings[] = {frame->function, frame->symbol, frame->file,
                                   frame->module,   frame->path,   frame->vanished};
    guint hash = g_int64_hash(&frame->offset) * 31U + frame->line;
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        hash = hash * 31U + g_direct_hash(strings[i]);
    return hash;
}

static gboolean frames_equal(const void *left, const void *right)
{
    const struct frame *one = left, *other = right;
    return one->function == other->function && one->symbol == other->symbol &&
           one->file == other->file && one->module == other->module && one->path == other->path &&
           one->offset == other->offset && one->line == other->line &&
           one->inlined == other->inlined && one->vanished == other->vanished;
}

const struct frame *frame_keep(const struct frame *frame)
{
    static GHashTable *frames;
    if (!frames)
        frames = g_hash_table_new(hash_frame, frames_equal);
    struct frame *kept = g_hash_table_lookup(frames, frame);
    if (!kept) {
        kept = g_memdup2(frame, sizeof *frame);
        g_hash_table_add(frames, kept);
    }
    return kept;
}

bool frame_is_glibc(const struct frame *frame)
{
    const char *name = words_base(frame->module);
    return strcmp(name, "libc.so.6") == 0 || strcmp(name, "ld-linux-x86-64.so.2") == 0;
}

/* In a stripped program `_start` has no name, and is known by what it calls. */
static size_t count_shown(const struct frame *const *frames, size_t count)
{
    size_t shown = count;
    if (shown > 1 && g_str_has_prefix(frames[shown - 2]->function, "__libc_start_main"))
        shown--;
    while (shown > 0 && frame_is_glibc(frames[shown - 1]))
        shown--;
    return shown ? shown : count;
}

static const char *describe_place(const struct stack *stack)
{
    g_autoptr(GString) place = g_string_new("");
    for (size_t i = 0; i < stack->shown; i++) {
        const struct frame *frame = stack->frames[i];
        g_string_append_printf(place, "%s %s %" PRIu64 "\n", frame->function,
                               words_base(frame->line ? frame->file : frame->path),
                               frame->line ? frame->line : frame->offset);
    }
    return words_take(g_compute_checksum_for_string(G_CHECKSUM_SHA1, place->str, -1));
}

const struct stack *stack_keep(const GPtrArray *frames)
{
    static GHashTable *stacks;
    if (!stacks)
        stacks = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GBytes) key = g_bytes_new(frames->pdata, frames->len * sizeof *frames->pdata);
    struct stack *stack = g_hash_table_lookup(stacks, key);
    if (!stack) {
        stack = g_new(struct stack, 1);
        stack->frames = g_bytes_get_data(key, NULL);
        stack->count = frames->len;
        stack->shown = count_shown(stack->frames, stack->count);
        stack->place = describe_place(stack);
        g_hash_table_insert(stacks, g_bytes_ref(key), stack);
    }
    return stack;
}

const struct stack *stack_empty(void)
{
    return stack_keep(&(GPtrArray){0});
}

bool stack_is_of_main_thread(const struct stack *stack)
{
    for (size_t i = stack->shown; i < stack->count; i++)
        if (g_str_has_prefix(stack->frames[i]->function, "__libc_start_main"))
            return true;
    return false;
}

const char *stack_vanished_before(const struct stack *stack, size_t position)
{
    if (position >= stack->count)
        return NULL;
    if (position != stack->shown)
        return stack->frames[position]->vanished;
    const char *outermost = stack->frames[position - 1]->function;
    return *outermost && strcmp(outermost, "main") != 0 && stack_is_of_main_thread(stack)
               ? words_intern("main")
               : NULL;
}

bool stack_has_fortification(const struct stack *stack, size_t position)
{
    return position && position < stack->count && stack->frames[position]->inlined &&
           frame_is_glibc(stack->frames[position - 1]) &&
           strstr(stack->frames[position]->file, "/bits/");
}

const struct frame *stack_source(const struct stack *stack)
{
    for (size_t i = 0; i < stack->shown; i++)
        if (*stack->frames[i]->file && !frame_is_glibc(stack->frames[i]))
            return stack->frames[i];
    return NULL;
}

const char *frame_name(const struct frame *frame)
{
    if (*frame->function)
        return frame->function;
    return words_format("%s%s0x%" PRIx64, words_base(frame->module), *frame->module ? "+" : "",
                        frame->offset);
}

const char *frame_location(const struct frame *frame)
{
    if (!*frame->file)
        return *frame->function ? words_base(frame->module) : "";
    return words_format("%s:%" PRIu32, words_relative(frame->file), frame->line);
}

const char *stack_outline(const struct stack *stack)
{
    if (!stack->shown)
        return "an unknown place";
    /* If the stack begins inside the C library, the outline starts at the library function that the
     * program called. */
    size_t first = 0;
    while (first + 1 < stack->shown && frame_is_glibc(stack->frames[first]) &&
           frame_is_glibc(stack->frames[first + 1]))
        first++;
    GString *outline = g_string_new("");
    for (size_t i = first; i < MIN(stack->shown, first + OUTLINE_FRAMES); i++) {
        const struct frame *frame = stack->frames[i];
        g_string_append_printf(outline, "%s%s", i > first ? " < " : "",
                               words_shorten(frame_name(frame), OUTLINE_NAME_WIDTH));
        if (frame->line && !frame_is_glibc(frame))
            g_string_append_printf(outline, ":%" PRIu32, frame->line);
    }
    return words_take(g_string_free(outline, false));
}
