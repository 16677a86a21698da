#include "stored.h"

#include "common/words.h"

bool stored_is_profile(const json_t *root)
{
    return json_object_get(root, "sites");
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
    for (size_t i = 0; i < reader_length(reader, "kept_by", list) && !reader->problem; i++) {
        const char *root = NULL;
        json_int_t bytes = 0;
        reader_unpack(reader, "kept_by", json_array_get(list, i), "{ss sI}", "root", &root, "bytes",
                      &bytes);
        const struct holding holding = {words_keep(root), to_figure(reader, profile, bytes)};
        g_array_append_val(site->kept_by, holding);
    }
}

/* The file's own sources begin at `first_source`. */
static void read_cohorts(struct reader *reader, const struct profile *profile, guint first_source,
                         const json_t *list, struct site *site)
{
    for (size_t i = 0; i < reader_length(reader, "cohorts", list) && !reader->problem; i++) {
        json_int_t source = 0, serial = 0, error = 0;
        reader_unpack(reader, "cohorts", json_array_get(list, i), "[III!]", &source, &serial,
                      &error);
        if (source < 0 || source >= profile->sources->len - first_source || serial < 0) {
            reader_complain(reader, "cohorts", "there is no such process or profile");
            return;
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

const char *stored_read(struct profile *profile, json_t *root)
{
    struct reader reader = {.kind = "a heap profile"};
    int version = PROFILE_VERSION, is_difference = false;
    json_t *sites = NULL, *sources = NULL, *notes = NULL;
    json_int_t steady_sites = 0, steady_bytes = 0;
    reader_unpack(&reader, "the outermost object", root, "{si so s?o s?o s?b s?I s?I}", "version",
                  &version, "sites", &sites, "processes", &sources, "notes", &notes, "difference",
                  &is_difference, "steady_sites", &steady_sites, "steady_bytes", &steady_bytes);
    if (version != PROFILE_VERSION)
        return words_take(g_strdup_printf("it has version %d, and this Gleaner reads version %d",
                                          version, PROFILE_VERSION));
    if (profile->sites->len && profile->is_difference != (bool)is_difference)
        return "a difference cannot be merged with a profile";
    profile->is_difference = is_difference;
    profile->steady_sites += (size_t)CLAMP(steady_sites, 0, INT32_MAX);
    profile_add_to(&profile->steady_bytes, to_figure(&reader, profile, steady_bytes));

    const guint first_source = profile->sources->len;
    for (size_t i = 0; i < reader_length(&reader, "processes", sources) && !reader.problem; i++) {
        const struct source source = read_source(&reader, json_array_get(sources, i));
        g_array_append_val(profile->sources, source);
    }
    for (size_t i = 0; i < reader_length(&reader, "sites", sites) && !reader.problem; i++)
        read_site(&reader, profile, first_source, json_array_get(sites, i));
    for (size_t i = 0; i < reader_length(&reader, "notes", notes) && !reader.problem; i++) {
        const char *note = NULL;
        reader_unpack(&reader, "notes", json_array_get(notes, i), "s", &note);
        profile_note(profile, words_keep(note));
    }
    return reader.problem;
}
