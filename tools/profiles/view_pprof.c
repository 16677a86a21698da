/* A profile for pprof, with its names in it. What keeps a sample is its label kept_by. */
#include <pprof.pb-c.h>

#include "common/words.h"
#include "views.h"

enum value { OBJECTS, SPACE, LOST, RECLAIMED, VALUES };

/* Messages of one kind, each made once for its key. The first has the id 1. */
struct catalogue {
    GPtrArray *items;
    GHashTable *ids;
};

struct builder {
    GPtrArray *memory; /* all that the messages point to */
    struct catalogue strings, mappings, functions, locations;
    GPtrArray *samples;
};

static void *keep(struct builder *builder, const void *contents, size_t size)
{
    void *copy = g_memdup2(contents, size);
    g_ptr_array_add(builder->memory, copy);
    return copy;
}

static struct catalogue catalogue_new(void)
{
    return (struct catalogue){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
}

static void catalogue_free(struct catalogue catalogue)
{
    g_ptr_array_unref(catalogue.items);
    g_hash_table_unref(catalogue.ids);
}

static uint64_t id_of(struct catalogue catalogue, const void *key)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(catalogue.ids, key));
}

static uint64_t enter(struct catalogue catalogue, const void *key, void *item)
{
    g_ptr_array_add(catalogue.items, item);
    g_hash_table_insert(catalogue.ids, (void *)key, GSIZE_TO_POINTER(catalogue.items->len));
    return catalogue.items->len;
}

static int64_t string_index(struct builder *builder, const char *text)
{
    text = words_intern(text);
    const uint64_t id = id_of(builder->strings, text);
    return (int64_t)(id ? id : enter(builder->strings, text, (char *)text)) - 1;
}

static uint64_t mapping_id(struct builder *builder, const struct frame *frame)
{
    if (id_of(builder->mappings, frame->path))
        return id_of(builder->mappings, frame->path);
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = builder->mappings.items->len + 1;
    mapping.file = string_index(builder, frame->path);
    mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlined_frames =
        true;
    return enter(builder->mappings, frame->path, keep(builder, &mapping, sizeof mapping));
}

static uint64_t function_id(struct builder *builder, const struct frame *frame)
{
    const char *key = words_take(g_strjoin("\n", frame_name(frame), frame->file, NULL));
    if (id_of(builder->functions, key))
        return id_of(builder->functions, key);
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = builder->functions.items->len + 1;
    function.name = string_index(builder, frame_name(frame));
    function.symbol = string_index(builder, frame->symbol);
    function.file = string_index(builder, frame->file);
    return enter(builder->functions, key, keep(builder, &function, sizeof function));
}

/* For the frames of one address: those that are inlined, and the one that holds them. */
static uint64_t location_id(struct builder *builder, const struct frame *const *frames,
                            size_t count)
{
    if (id_of(builder->locations, frames[0]))
        return id_of(builder->locations, frames[0]);
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = builder->locations.items->len + 1;
    location.mapping = mapping_id(builder, frames[0]);
    location.address = frames[0]->offset;
    location.lines = g_new(Pprof__Line *, count);
    g_ptr_array_add(builder->memory, location.lines);
    for (; location.n_lines < count; location.n_lines++) {
        Pprof__Line line = PPROF__LINE__INIT;
        line.function = function_id(builder, frames[location.n_lines]);
        line.number = frames[location.n_lines]->line;
        location.lines[location.n_lines] = keep(builder, &line, sizeof line);
    }
    return enter(builder->locations, frames[0], keep(builder, &location, sizeof location));
}

static Pprof__Sample sample_at(struct builder *builder, const struct stack *stack)
{
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.locations = g_new(uint64_t, stack->shown);
    g_ptr_array_add(builder->memory, sample.locations);
    for (size_t first = 0, last = 0; last < stack->shown; last++) {
        if (stack->frames[last]->inlined && last + 1 < stack->shown)
            continue;
        sample.locations[sample.n_locations++] =
            location_id(builder, stack->frames + first, last + 1 - first);
        first = last + 1;
    }
    return sample;
}

static void add_sample(struct builder *builder, Pprof__Sample sample, const char *root,
                       const int64_t values[VALUES])
{
    if (root) {
        Pprof__Label label = PPROF__LABEL__INIT;
        label.key = string_index(builder, "kept_by");
        label.text = string_index(builder, root);
        const void *list[] = {keep(builder, &label, sizeof label)};
        sample.labels = keep(builder, list, sizeof list);
        sample.n_labels = 1;
    }
    sample.values = keep(builder, values, VALUES * sizeof *values);
    sample.n_values = VALUES;
    g_ptr_array_add(builder->samples, keep(builder, &sample, sizeof sample));
}

/* The blocks are shared out among the roots by their bytes, and what no root has stays unlabelled.
 */
static void add_site(struct builder *builder, const struct site *site)
{
    const Pprof__Sample sample = sample_at(builder, site->stack);
    const int64_t *figures = site->figures;
    int64_t rest[VALUES] = {figures[LIVE_BLOCKS], figures[LIVE_BYTES], figures[LOST_BYTES],
                            figures[RECLAIMED_BYTES]};
    for (guint i = 0; i < site->kept_by->len; i++) {
        const struct holding *holding = &g_array_index(site->kept_by, struct holding, i);
        const double part = rest[SPACE] ? (double)holding->bytes / (double)rest[SPACE] : 0;
        const int64_t blocks =
            part >= 1 ? rest[OBJECTS] : (int64_t)(MAX(part, 0) * (double)rest[OBJECTS]);
        add_sample(builder, sample, holding->root, (int64_t[VALUES]){blocks, holding->bytes});
        profile_add_to(&rest[OBJECTS], -blocks);
        profile_add_to(&rest[SPACE], -holding->bytes);
    }
    if (rest[OBJECTS] || rest[SPACE] || rest[LOST] || rest[RECLAIMED])
        add_sample(builder, sample, NULL, rest);
}

static Pprof__Unit *make_unit(struct builder *builder, const char *type, const char *name)
{
    Pprof__Unit unit = PPROF__UNIT__INIT;
    unit.type = string_index(builder, type);
    unit.name = string_index(builder, name);
    return keep(builder, &unit, sizeof unit);
}

static void describe(struct builder *builder, const struct profile *profile,
                     Pprof__Profile *message)
{
    enum { NANOSECONDS_PER_MILLISECOND = 1000000 };
    const void *units[VALUES] = {[OBJECTS] = make_unit(builder, "inuse_objects", "count"),
                                 [SPACE] = make_unit(builder, "inuse_space", "bytes"),
                                 [LOST] = make_unit(builder, "lost_space", "bytes"),
                                 [RECLAIMED] = make_unit(builder, "reclaimed_space", "bytes")};
    message->units = keep(builder, units, sizeof units);
    message->n_units = VALUES;
    message->default_type = string_index(builder, "inuse_space");
    message->period_unit = make_unit(builder, "space", "bytes");
    if (profile->sources->len) {
        const struct sampling sampling = g_array_index(profile->sources, struct source, 0).sampling;
        message->period = (int64_t)sampling.mean;
        message->time_nanoseconds = (int64_t)(sampling.time * NANOSECONDS_PER_MILLISECOND);
    }
    message->comments = g_new(int64_t, profile->notes->len);
    g_ptr_array_add(builder->memory, message->comments);
    for (; message->n_comments < profile->notes->len; message->n_comments++)
        message->comments[message->n_comments] =
            string_index(builder, profile->notes->pdata[message->n_comments]);
}

#define SET_LIST(message, name, array) \
    ((message).name = (void *)(array)->pdata, (message).n_##name = (array)->len)

void view_pprof(const struct page *page, const struct profile *profile)
{
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    struct builder builder = {memory,          catalogue_new(), catalogue_new(),
                              catalogue_new(), catalogue_new(), samples};
    Pprof__Profile message = PPROF__PROFILE__INIT;
    string_index(&builder, "");
    describe(&builder, profile, &message);
    for (guint i = 0; i < profile->sites->len; i++)
        add_site(&builder, profile->sites->pdata[i]);
    SET_LIST(message, samples, samples);
    SET_LIST(message, mappings, builder.mappings.items);
    SET_LIST(message, functions, builder.functions.items);
    SET_LIST(message, locations, builder.locations.items);
    SET_LIST(message, strings, builder.strings.items);

    uint8_t *bytes = g_malloc(pprof__profile__get_packed_size(&message));
    g_ptr_array_add(memory, bytes);
    fwrite(bytes, 1, pprof__profile__pack(&message, bytes), page->stream);
    catalogue_free(builder.strings);
    catalogue_free(builder.mappings);
    catalogue_free(builder.functions);
    catalogue_free(builder.locations);
}
