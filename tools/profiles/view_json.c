/* A profile for scripts, and for `gleaner report`. docs/profiles.md lists the keys. */
#include <math.h>

#include "formats/json.h"
#include "views.h"

static json_int_t error_of(double variance)
{
    return llround(MIN(sqrt(variance), (double)(INT64_MAX / 2)));
}

static json_t *make_site(GHashTable *shared, const struct site *site)
{
    json_t *object = json_object(), *kept_by = json_array(), *cohorts = json_array();
    for (enum figure figure = 0; figure < FIGURES; figure++)
        json_object_set_new(object, figure_keys[figure], json_integer(site->figures[figure]));
    json_object_set_new(object, "live_error_bytes", json_integer(error_of(site->variance)));
    for (guint i = 0; i < site->kept_by->len; i++) {
        const struct holding *holding = &g_array_index(site->kept_by, struct holding, i);
        json_array_append_new(kept_by, json_pack("{ss sI}", "root", holding->root, "bytes",
                                                 (json_int_t)holding->bytes));
    }
    json_object_set_new(object, "kept_by", kept_by);
    report_set_stack(shared, object, "stack", site->stack);
    for (guint i = 0; i < site->cohorts->len; i++) {
        const struct cohort *cohort = &g_array_index(site->cohorts, struct cohort, i);
        json_array_append_new(cohorts,
                              json_pack("[III]", (json_int_t)cohort->source,
                                        (json_int_t)cohort->serial, error_of(cohort->variance)));
    }
    if (site->cohorts->len)
        json_object_set(object, "cohorts", cohorts);
    json_decref(cohorts);
    return object;
}

static json_t *make_source(const struct source *source)
{
    return json_pack("{si ss ss sI sI sI}", "pid", source->pid, "command", source->command,
                     "identity", source->identity, "serial", (json_int_t)source->sampling.serial,
                     "sample", (json_int_t)source->sampling.mean, "time_ms",
                     (json_int_t)source->sampling.time);
}

void view_json(const struct page *page, const struct profile *profile)
{
    g_autoptr(GHashTable) shared = report_stack_cache();
    json_t *sources = json_array(), *notes = json_array(), *sites = json_array();
    for (guint i = 0; i < profile->sources->len; i++)
        json_array_append_new(sources,
                              make_source(&g_array_index(profile->sources, struct source, i)));
    for (guint i = 0; i < profile->notes->len; i++)
        json_array_append_new(notes, json_string(profile->notes->pdata[i]));
    for (guint i = 0; i < profile->sites->len; i++)
        json_array_append_new(sites, make_site(shared, profile->sites->pdata[i]));
    json_auto_t *root = json_pack(
        "{si sb sI sI so so so}", "version", PROFILE_VERSION, "difference", profile->is_difference,
        "steady_sites", (json_int_t)profile->steady_sites, "steady_bytes",
        (json_int_t)profile->steady_bytes, "processes", sources, "notes", notes, "sites", sites);
    json_dumpf(root, page->stream, JSON_INDENT(1));
    fputc('\n', page->stream);
}
