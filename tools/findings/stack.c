#include "stack.h"

#include <inttypes.h>
#include <string.h>

#include "common/words.h"

enum { OUTLINE_FRAMES = 3, OUTLINE_NAME_WIDTH = 48 };

static guint hash_frame(const void *key)
{
    const struct frame *frame = key;
    return g_direct_hash(frame->function) ^ g_direct_hash(frame->path) ^
           (guint)frame->offset * 31U ^ frame->line;
}

static gboolean frames_equal(const void *left, const void *right)
{
    const struct frame *one = left, *other = right;
    return one->function == other->function && one->symbol == other->symbol &&
           one->file == other->file && one->module == other->module && one->path == other->path &&
           one->offset == other->offset && one->line == other->line &&
           one->inlined == other->inlined;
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

const char *frame_name(const struct frame *frame)
{
    if (*frame->function)
        return frame->function;
    return words_take(g_strdup_printf("%s%s0x%" PRIx64, words_base(frame->module),
                                      *frame->module ? "+" : "", frame->offset));
}

const char *frame_location(const struct frame *frame)
{
    static char *directory;
    if (!directory)
        directory = g_get_current_dir();
    if (!*frame->file)
        return *frame->function ? words_base(frame->module) : "";
    size_t length = strlen(directory);
    bool inside = g_str_has_prefix(frame->file, directory) && frame->file[length] == '/';
    return words_take(
        g_strdup_printf("%s:%" PRIu32, frame->file + (inside ? length + 1 : 0), frame->line));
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
