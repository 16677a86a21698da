#include "baseline.h"

#include <inttypes.h>
#include <string.h>

#include "common/words.h"

struct signature {
    const char *shape, *site;
};

struct site {
    struct signature signature;
    uint64_t block_size;
    bool paired;
};

struct baseline {
    GHashTable *sites, *shapes; /* see collect_sites */
};

/* How closely a present site resembles one of the baseline. Sites are paired in this order, the
 * closest resemblance first. */
enum likeness { SAME_LINES, SAME_BLOCK_SIZE, SAME_SHAPE };

/* A frame in glibc is known only by its module, since its name depends on whether glibc's debug
 * files are installed. Consecutive frames with one name count once, since the depth of a recursion
 * depends on the data. */
static struct signature sign_stack(const struct stack *stack)
{
    GString *shape = g_string_new(""), *site = g_string_new("");
    const char *previous = "";
    for (size_t i = 0; i < stack->shown; i++) {
        const struct frame *frame = stack->frames[i];
        bool named = *frame->function && !frame_is_glibc(frame);
        const char *name = named ? frame->function : words_base(frame->module);
        bool repeats = strcmp(name, previous) == 0;
        previous = name;
        if (!repeats)
            g_string_append_printf(shape, "%s\n", name);
        if (!frame_is_glibc(frame) && !(repeats && named))
            g_string_append_printf(site, "%" PRIu64 " ", frame->line ? frame->line : frame->offset);
    }
    g_string_append(site, shape->str);
    return (struct signature){.shape = words_take(g_string_free(shape, false)),
                              .site = words_take(g_string_free(site, false))};
}

static struct signature signature_of(const struct stack *stack)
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
    return *signature;
}

/* Addresses decide which block of a cycle the record names as the leak, and they change between
 * runs. So a cycle gets the signature that sorts first among those of its blocks. */
static struct signature sign_leak(const struct leak *leak)
{
    struct signature least = signature_of(leak->stack);
    for (guint i = 0; i < leak->ring->len; i++) {
        struct signature other = signature_of(g_array_index(leak->ring, struct part, i).stack);
        int order = strcmp(other.shape, least.shape);
        if (order < 0 || (order == 0 && strcmp(other.site, least.site) < 0))
            least = other;
    }
    return least;
}

/* Fills `sites`, by site. Returns a table from each shape to an array of its sites. */
static GHashTable *collect_sites(const GPtrArray *processes, GHashTable *sites)
{
    GHashTable *shapes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];
        for (guint j = 0; j < process->leaks->len; j++) {
            const struct leak *leak = process->leaks->pdata[j];
            struct signature signature = sign_leak(leak);
            if (g_hash_table_contains(sites, signature.site))
                continue;
            struct site *site = g_new(struct site, 1);
            *site = (struct site){signature, .block_size = leak->own.bytes / leak->own.blocks};
            g_hash_table_insert(sites, (char *)signature.site, site);
            if (!g_hash_table_contains(shapes, signature.shape))
                g_hash_table_insert(shapes, (char *)signature.shape, g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(shapes, signature.shape), site);
        }
    }
    return shapes;
}

static bool are_alike(const struct site *one, const struct site *other, enum likeness likeness)
{
    bool same_size = one->block_size == other->block_size;
    if (likeness == SAME_LINES)
        return same_size && one->signature.site == other->signature.site;
    return same_size || likeness == SAME_SHAPE;
}

static void pair_sites(const GPtrArray *earlier, const GPtrArray *present, enum likeness likeness)
{
    for (guint i = 0; i < present->len; i++) {
        struct site *site = present->pdata[i];
        for (guint j = 0; j < earlier->len && !site->paired; j++) {
            struct site *old = earlier->pdata[j];
            if (!old->paired && are_alike(site, old, likeness))
                site->paired = old->paired = true;
        }
    }
}

struct baseline *baseline_new(const struct report *report)
{
    struct baseline *baseline = g_new(struct baseline, 1);
    baseline->sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    baseline->shapes = collect_sites(report->processes, baseline->sites);
    return baseline;
}

void baseline_free(struct baseline *baseline)
{
    g_hash_table_unref(baseline->shapes);
    g_hash_table_unref(baseline->sites);
    g_free(baseline);
}

void baseline_apply(struct baseline *baseline, const GPtrArray *processes)
{
    g_autoptr(GHashTable) sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) shapes = collect_sites(processes, sites);

    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, shapes);
    for (void *shape, *present; g_hash_table_iter_next(&iterator, &shape, &present);) {
        const GPtrArray *earlier = g_hash_table_lookup(baseline->shapes, shape);
        for (guint i = 0; earlier && i < earlier->len; i++)
            ((struct site *)earlier->pdata[i])->paired = false;
        for (enum likeness likeness = SAME_LINES; earlier && likeness <= SAME_SHAPE; likeness++)
            pair_sites(earlier, present, likeness);
    }

    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];
        for (guint j = 0; j < process->leaks->len; j++) {
            struct leak *leak = process->leaks->pdata[j];
            const struct site *site = g_hash_table_lookup(sites, sign_leak(leak).site);
            leak->known = site->paired;
        }
    }
}
