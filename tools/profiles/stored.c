#include "stored.h"

#include "common/words.h"

bool stored_is_profile(const struct reader *reader)
{
    return json_object_get(reader->root, "sites");
}

static int64_t to_figure(struct reader *reader, const struct profile *profile, json_int_t number)
{
    if (number < (profile->is_difference ? -INT64_MAX : 0))
        reader_complain(reader, "a size or a count", "it is negative");
    return reader->problem ? 0 : number;
}

static struct source read_source(struct reader *reader, json_t *object)
{
    struct source source = {0};
    const char *command = NULL, *identity = NULL;
    json_int_t serial = 0, mean = 0, time = 0;
    reader_unpack(reader, "a process", object, "{si s?s s?s s?I s?I s?I}", "pid", &source.pid,
                  "command", &command, "identity", &identity, "serial", &serial, "sample", &mean,
                  "time_ms", &time);
    source.command = words_keep(command);
    source.identity = words_keep(identity);
    source.sampling =
        (struct sampling){(uint64_t)MAX(serial, 0), (uint64_t)MAX(mean, 0), (uint64_t)MAX(time, 0)};
    return source;
}

static void read_holdings(struct reader *reader, const struct profile *profile, const json_t *list,
                          struct site *site)
{
    FOR_EACH_ITEM (item, reader, "kept_by", list) {
        const char *root = NULL;
        json_int_t bytes = 0;
        reader_unpack(reader, "kept_by", item.value, "{ss sI}", "root", &root, "bytes", &bytes);
        const struct holding holding = {words_keep(root), to_figure(reader, profile, bytes)};
        g_array_append_val(site->kept_by, holding);
    }
}

/* The file's own sources begin at `first_source`. */
static void read_cohorts(struct reader *reader, const struct profile *profile, guint first_source,
                         const json_t *list, struct site *site)
{
    FOR_EACH_ITEM (item, reader, "cohorts", list) {
        json_int_t source = 0, serial = 0, error = 0;
        reader_unpack(reader, "cohorts", item.value, "[III!]", &source, &serial, &error);
        if (source < 0 || source >= profile->sources->len - first_source || serial < 0) {
            reader_complain(reader, "cohorts", "there is no such process or profile");
            continue;
        }
        const struct cohort cohort = {first_source + (guint)source, (uint64_t)serial,
                                      (double)error * (double)error};
        g_array_append_val(site->cohorts, cohort);
        site->variance += cohort.variance;
    }
}

static void read_site(struct reader *reader, struct profile *profile, guint first_source,
                      json_t *object)
{
    json_t *stack = NULL, *kept_by = NULL, *cohorts = NULL;
    json_int_t error = 0;
    reader_unpack(reader, "a site", object, "{so s?o s?o s?I}", "stack", &stack, "kept_by",
                  &kept_by, "cohorts", &cohorts, "live_error_bytes", &error);
    struct site *site = profile_site(profile, reader_stack(reader, stack));
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        json_int_t number = 0;
        reader_unpack(reader, "a site", object, figure == LIVE_BYTES ? "{sI}" : "{s?I}",
                      figure_keys[figure], &number);
        profile_add_to(&site->figures[figure], to_figure(reader, profile, number));
    }
    read_holdings(reader, profile, kept_by, site);
    read_cohorts(reader, profile, first_source, cohorts, site);
    if (!cohorts)
        site->variance += (double)error * (double)error;
}

const char *stored_read(struct profile *profile, struct reader *reader)
{
    reader->kind = "a heap profile";
    reader_expect_version(reader, PROFILE_VERSION);
    int is_difference = false;
    json_t *sites = NULL, *sources = NULL, *notes = NULL;
    json_int_t steady_sites = 0, steady_bytes = 0;
    reader_unpack(reader, "the outermost object", reader->root, "{so s?o s?o s?b s?I s?I}", "sites",
                  &sites, "processes", &sources, "notes", &notes, "difference", &is_difference,
                  "steady_sites", &steady_sites, "steady_bytes", &steady_bytes);
    if (reader->problem)
        return reader->problem;
    if (profile->sites->len && profile->is_difference != (bool)is_difference)
        return "a difference cannot be merged with a profile";
    profile->is_difference = is_difference;
    profile->steady_sites += (size_t)CLAMP(steady_sites, 0, INT32_MAX);
    profile_add_to(&profile->steady_bytes, to_figure(reader, profile, steady_bytes));

    const guint first_source = profile->sources->len;
    FOR_EACH_ITEM (item, reader, "processes", sources) {
        const struct source source = read_source(reader, item.value);
        g_array_append_val(profile->sources, source);
    }
    FOR_EACH_ITEM (item, reader, "sites", sites)
        read_site(reader, profile, first_source, item.value);
    FOR_EACH_ITEM (item, reader, "notes", notes)
        profile_note(profile, reader_string(reader, "notes", item.value));
    return reader->problem;
}
