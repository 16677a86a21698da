#include "baseline.h"

#include <inttypes.h>
#include <string.h>

#include "common/words.h"
#include "saved.h"

/* How closely a present leak resembles an entry. They are paired in this order. */
enum likeness {
    SAME_LINES,
    SAME_BLOCK_SIZE,
    SAME_SHAPE,
    RENAMED, /* the program has another name, but the same source, shape and size */
    OPTIMISED,
    RENAMED_AND_OPTIMISED,
    LIKENESSES
};

struct entry {
    struct signature signature;
    unsigned paired_in; /* the last round */
};

/* The entries that have one key. */
struct bucket {
    GPtrArray *entries;
    unsigned round;
    guint first_free; /* in that round */
};

struct baseline {
    GPtrArray *entries;
    GHashTable *buckets; /* by key_for */
    GHashTable *places;  /* the signature_key of each entry that came from a report */
    unsigned round;
};

/* An optimised stack may lack any of its calls, so those are found by each of their names. The one
 * that is asked for is the `stem`. Returns NULL if nothing can be alike in that way. */
static const char *key_for(const struct signature *leak, enum likeness likeness, const char *stem)
{
    const bool is_renamed = likeness == RENAMED || likeness == RENAMED_AND_OPTIMISED;
    const bool needs_size = likeness <= SAME_BLOCK_SIZE || is_renamed;
    if ((likeness == SAME_LINES && !leak->lines) || (is_renamed && !*leak->source))
        return NULL;
    return words_format("%d %p %p %p %" PRIu64, likeness,
                        (const void *)(is_renamed ? leak->source : leak->program),
                        (const void *)(likeness < OPTIMISED ? leak->shape->key : stem),
                        (const void *)(likeness == SAME_LINES ? leak->lines : NULL),
                        needs_size ? leak->block_bytes : 0);
}

static GPtrArray *keys_for(const struct signature *leak, enum likeness likeness)
{
    GPtrArray *keys = g_ptr_array_new();
    for (size_t i = 0; i < (likeness < OPTIMISED ? 1 : leak->shape->count); i++) {
        const char *const names[] = {leak->shape->calls[i].name, leak->shape->calls[i].vanished};
        for (size_t j = 0; j < (likeness < OPTIMISED ? 1 : G_N_ELEMENTS(names)) && names[j]; j++) {
            const char *key = key_for(leak, likeness, function_stem(names[j]));
            if (key)
                g_ptr_array_add(keys, (char *)key);
        }
    }
    return keys;
}

static void free_bucket(void *bucket)
{
    g_ptr_array_unref(((struct bucket *)bucket)->entries);
    g_free(bucket);
}

struct baseline *baseline_new(void)
{
    struct baseline *baseline = g_new0(struct baseline, 1);
    baseline->entries = g_ptr_array_new_with_free_func(g_free);
    baseline->buckets = g_hash_table_new_full(NULL, NULL, NULL, free_bucket);
    baseline->places = g_hash_table_new(NULL, NULL);
    return baseline;
}

void baseline_free(struct baseline *baseline)
{
    g_hash_table_unref(baseline->places);
    g_hash_table_unref(baseline->buckets);
    g_ptr_array_unref(baseline->entries);
    g_free(baseline);
}

static void add_entry(struct baseline *baseline, struct signature signature)
{
    struct entry *entry = g_new(struct entry, 1);
    *entry = (struct entry){.signature = signature};
    g_ptr_array_add(baseline->entries, entry);
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++) {
        g_autoptr(GPtrArray) keys = keys_for(&signature, likeness);
        for (guint i = 0; i < keys->len; i++) {
            struct bucket *bucket = g_hash_table_lookup(baseline->buckets, keys->pdata[i]);
            if (!bucket) {
                bucket = g_new0(struct bucket, 1);
                bucket->entries = g_ptr_array_new();
                g_hash_table_insert(baseline->buckets, keys->pdata[i], bucket);
            }
            g_ptr_array_add(bucket->entries, entry);
        }
    }
}

GArray *baseline_entries(const GPtrArray *processes)
{
    GArray *signatures = g_array_new(false, false, sizeof(struct signature));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];
        for (guint j = 0; j < process->leaks->len; j++) {
            const struct signature signature = signature_of(process, process->leaks->pdata[j]);
            if (g_hash_table_add(seen, (char *)signature_key(&signature)))
                g_array_append_val(signatures, signature);
        }
    }
    return signatures;
}

static const char *read_report(struct baseline *baseline, struct reader *reader)
{
    struct report *report = report_new();
    const char *problem = saved_read(report, reader);
    g_autoptr(GArray) signatures = problem ? NULL : baseline_entries(report->processes);
    for (guint i = 0; signatures && i < signatures->len; i++) {
        const struct signature *signature = &g_array_index(signatures, struct signature, i);
        if (g_hash_table_add(baseline->places, (char *)signature_key(signature)))
            add_entry(baseline, *signature);
    }
    report_free(report);
    return problem;
}

static const struct shape *read_shape(struct reader *reader, const json_t *list)
{
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(struct call));
    struct call call = {0};
    FOR_EACH_ITEM (item, reader, "a stack", list) {
        call.name = reader_string(reader, "a stack", item.value);
        if (g_str_has_prefix(call.name, VANISHED_MARK)) {
            call.vanished = words_keep(call.name + strlen(VANISHED_MARK));
        } else {
            g_array_append_val(calls, call);
            call.vanished = NULL;
        }
    }
    call.name = words_keep("");
    g_array_append_val(calls, call);
    return shape_keep(calls);
}

const char *baseline_read(struct baseline *baseline, struct reader *reader)
{
    const json_t *list = json_object_get(reader->root, "baseline");
    if (!list)
        return read_report(baseline, reader);
    reader->kind = "a baseline";
    reader_expect_version(reader, BASELINE_VERSION);
    FOR_EACH_ITEM (item, reader, "baseline", list) {
        const char *program = NULL, *source = NULL;
        json_t *stack = NULL;
        json_int_t bytes = 0;
        reader_unpack(reader, "an entry", item.value, "{ss so s?s s?I}", "program", &program,
                      "stack", &stack, "main", &source, "block_bytes", &bytes);
        add_entry(baseline, (struct signature){.program = words_keep(program),
                                               .source = words_keep(source),
                                               .shape = read_shape(reader, stack),
                                               .block_bytes = (uint64_t)bytes});
    }
    return reader->problem;
}

static bool ends_in_path(const char *path, const char *end)
{
    const size_t length = strlen(path) - strlen(end);
    return g_str_has_suffix(path, end) && (!length || path[length - 1] == '/');
}

/* Two programs of one name, as in two directories of tests, are told apart by their sources. If
 * only the directories differ it may be another checkout, and the size decides. */
static bool has_same_source(const struct signature *old, const struct signature *leak)
{
    if (!*old->source || !*leak->source || ends_in_path(old->source, leak->source) ||
        ends_in_path(leak->source, old->source))
        return true;
    return strcmp(words_base(old->source), words_base(leak->source)) == 0 &&
           old->block_bytes == leak->block_bytes;
}

static bool can_excuse(const struct signature *old, const struct signature *leak)
{
    return has_same_source(old, leak) &&
           (old->shape->key == leak->shape->key || shapes_agree(old->shape, leak->shape));
}

static bool pair_in(struct bucket *bucket, unsigned round, const struct signature *leak,
                    unsigned *tries)
{
    if (bucket->round != round)
        *bucket = (struct bucket){bucket->entries, round, 0};
    for (guint i = bucket->first_free; i < bucket->entries->len && *tries; i++) {
        struct entry *entry = bucket->entries->pdata[i];
        if (entry->paired_in == round && i == bucket->first_free) {
            bucket->first_free++;
            continue;
        }
        --*tries;
        if (entry->paired_in != round && can_excuse(&entry->signature, leak)) {
            entry->paired_in = round;
            return true;
        }
    }
    return false;
}

static int smaller_first(const void *left, const void *right)
{
    const guint one = (*(const struct bucket *const *)left)->entries->len;
    const guint other = (*(const struct bucket *const *)right)->entries->len;
    return (one > other) - (one < other);
}

/* The rarest names come first, and a bound on the tries keeps the time linear. */
static bool pair(struct baseline *baseline, const struct signature *leak, enum likeness likeness)
{
    enum { MOST_TRIES = 256 };
    g_autoptr(GPtrArray) keys = keys_for(leak, likeness), buckets = g_ptr_array_new();
    for (guint i = 0; i < keys->len; i++)
        if (g_hash_table_contains(baseline->buckets, keys->pdata[i]))
            g_ptr_array_add(buckets, g_hash_table_lookup(baseline->buckets, keys->pdata[i]));
    g_ptr_array_sort(buckets, smaller_first);
    for (unsigned i = 0, tries = MOST_TRIES; i < buckets->len; i++)
        if (pair_in(buckets->pdata[i], baseline->round, leak, &tries))
            return true;
    return false;
}

void baseline_apply(struct baseline *baseline, const GPtrArray *processes)
{
    g_autoptr(GArray) present = baseline_entries(processes);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    baseline->round++;
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
        for (guint i = 0; i < present->len; i++) {
            const struct signature *leak = &g_array_index(present, struct signature, i);
            const char *key = signature_key(leak);
            if (!g_hash_table_contains(known, key) && pair(baseline, leak, likeness))
                g_hash_table_add(known, (char *)key);
        }

    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];
        for (guint j = 0; j < process->leaks->len; j++) {
            struct leak *leak = process->leaks->pdata[j];
            const struct signature signature = signature_of(process, leak);
            leak->known = g_hash_table_contains(known, signature_key(&signature));
        }
    }
}

static const char *describe(const struct signature *entry)
{
    GString *text = g_string_new("the baseline has an entry that no longer matches:");
    for (size_t i = 0; i + 1 < entry->shape->count; i++)
        g_string_append_printf(text, "%s %s", i ? " <" : "", entry->shape->calls[i].name);
    g_string_append_printf(text, ", in %s", entry->program);
    return words_take(g_string_free(text, false));
}

void baseline_note_stale(const struct baseline *baseline, const GPtrArray *processes)
{
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    for (guint i = processes->len; i-- > 0;) {
        struct process *process = processes->pdata[i];
        if (!process->unchecked && !process->left_out)
            g_hash_table_insert(checked, (char *)process_name(process), process);
    }
    for (guint i = 0; i < baseline->entries->len; i++) {
        const struct entry *entry = baseline->entries->pdata[i];
        struct process *process = g_hash_table_lookup(checked, entry->signature.program);
        if (process && entry->paired_in != baseline->round)
            process_note(process, describe(&entry->signature));
    }
}
