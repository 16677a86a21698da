#include "signature.h"

#include <inttypes.h>
#include <string.h>

#include "common/words.h"

const struct shape *shape_keep(const GArray *calls)
{
    static GHashTable *shapes;
    if (!shapes)
        shapes = g_hash_table_new(NULL, NULL);
    GString *key = g_string_new(""), *whole = g_string_new("");
    for (guint i = 0; i < calls->len; i++) {
        const struct call *call = &g_array_index(calls, struct call, i);
        g_string_append_printf(key, "%s\n", call->name);
        g_string_append_printf(whole, "%s\t%s\n", call->vanished ? call->vanished : "", call->name);
    }
    const struct shape head = {words_take(g_string_free(key, false)),
                               words_take(g_string_free(whole, false)), calls->len};
    struct shape *shape = g_hash_table_lookup(shapes, head.whole);
    if (!shape) {
        shape = g_malloc(sizeof *shape + calls->len * sizeof(struct call));
        *shape = head;
        memcpy(shape->calls, calls->data, calls->len * sizeof(struct call));
        g_hash_table_insert(shapes, (char *)shape->whole, shape);
    }
    return shape;
}

static void add_call(GArray *calls, const char *name, const char *vanished)
{
    const struct call call = {words_keep(name), vanished ? symbol_readable(vanished) : NULL};
    g_array_append_val(calls, call);
}

/* A frame in glibc is known only by its module, since its name depends on whether glibc's debug
 * files are installed. Consecutive frames with one name count once, since the depth of a recursion
 * depends on the data. */
static struct signature sign_stack(const struct stack *stack)
{
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(struct call));
    GString *lines = g_string_new("");
    const char *previous = NULL, *source = "";
    for (size_t i = 0; i < stack->shown; i++) {
        const struct frame *frame = stack->frames[i];
        if (stack_has_fortification(stack, i))
            continue;
        const bool is_named = *frame->function && !frame_is_glibc(frame);
        const char *name = is_named ? frame->function : words_base(frame->module);
        const bool repeats = g_strcmp0(name, previous) == 0;
        previous = name;
        if (!repeats)
            add_call(calls, name, frame->vanished);
        if (!frame_is_glibc(frame) && !(repeats && is_named))
            g_string_append_printf(lines, "%" PRIu64 " ",
                                   frame->line ? frame->line : frame->offset);
        if (strcmp(frame->function, "main") == 0)
            source = words_relative(frame->file);
    }
    add_call(calls, "", stack_vanished_before(stack, stack->shown));
    return (struct signature){.source = words_keep(source),
                              .shape = shape_keep(calls),
                              .lines = words_take(g_string_free(lines, false))};
}

static const struct signature *signature_of_stack(const struct stack *stack)
{
    static GHashTable *signatures;
    if (!signatures)
        signatures = g_hash_table_new(NULL, NULL);
    struct signature *signature = g_hash_table_lookup(signatures, stack);
    if (!signature) {
        signature = g_new(struct signature, 1);
        *signature = sign_stack(stack);
        g_hash_table_insert(signatures, (void *)stack, signature);
    }
    return signature;
}

/* Addresses decide which block of a cycle the record names as the leak, and they change between
 * runs. So a cycle gets the signature that sorts first among those of its blocks. */
struct signature signature_of(const struct process *process, const struct leak *leak)
{
    struct signature least = *signature_of_stack(leak->stack);
    for (guint i = 0; i < leak->ring->len; i++) {
        const struct signature *other =
            signature_of_stack(g_array_index(leak->ring, struct part, i).stack);
        const int order = strcmp(other->shape->key, least.shape->key);
        if (order < 0 || (order == 0 && strcmp(other->lines, least.lines) < 0))
            least = *other;
    }
    least.program = process_name(process);
    least.block_bytes = leak->own.bytes / leak->own.blocks;
    return least;
}

const char *signature_key(const struct signature *signature)
{
    return words_format("%p %p %p %p", (const void *)signature->program,
                        (const void *)signature->source, (const void *)signature->shape->key,
                        (const void *)signature->lines);
}

/* Returns the position after the first of the calls from `start` that `call` can be, once the
 * function that has vanished before it is put back; or 0. */
static size_t skip_gap(const struct call *call, const struct shape *shape, size_t start)
{
    for (size_t i = start; call->vanished && i + 1 < shape->count; i++)
        if (functions_agree(shape->calls[i].name, call->vanished) &&
            functions_agree(shape->calls[i + 1].name, call->name))
            return i + 2;
    return 0;
}

bool shapes_agree(const struct shape *one, const struct shape *other)
{
    size_t i = 0, j = 0;
    while (i < one->count && j < other->count) {
        const struct call *left = &one->calls[i], *right = &other->calls[j];
        size_t after;
        if (functions_agree(left->name, right->name)) {
            i++, j++;
        } else if ((after = skip_gap(left, other, j))) {
            i++, j = after;
        } else if ((after = skip_gap(right, one, i))) {
            i = after, j++;
        } else {
            return false;
        }
    }
    return i == one->count && j == other->count;
}
