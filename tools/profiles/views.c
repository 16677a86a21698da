#include "views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/words.h"

view_writer *view_find(const char *name)
{
    static const struct {
        const char *name;
        view_writer *write;
    } views[] = {
        {"text", view_text}, {"json", view_json}, {"html", view_html}, {"pprof", view_pprof}};
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        if (strcmp(name, views[i].name) == 0)
            return views[i].write;
    return NULL;
}

GPtrArray *view_kept_sites(const struct profile *profile)
{
    GPtrArray *sites = g_ptr_array_new();
    for (guint i = 0; i < profile->sites->len; i++) {
        struct site *site = profile->sites->pdata[i];
        if (site->figures[LIVE_BYTES])
            g_ptr_array_add(sites, site);
    }
    return sites;
}

static int compare_leaked(const void *left, const void *right)
{
    const int64_t one = site_leaked_bytes(*(const struct site *const *)left);
    const int64_t other = site_leaked_bytes(*(const struct site *const *)right);
    return (one < other) - (one > other);
}

GPtrArray *view_leaking_sites(const struct profile *profile)
{
    GPtrArray *sites = g_ptr_array_new();
    for (guint i = 0; i < profile->sites->len; i++)
        if (site_leaked_bytes(profile->sites->pdata[i]) > 0)
            g_ptr_array_add(sites, profile->sites->pdata[i]);
    g_ptr_array_sort(sites, compare_leaked);
    return sites;
}

const char *view_size(const struct profile *profile, int64_t bytes)
{
    return words_take(
        g_strconcat(profile->is_difference && bytes > 0 ? "+" : "", words_size(bytes), NULL));
}

const char *view_kept_words(const struct profile *profile, const struct site *site)
{
    const int64_t bytes = site->figures[LIVE_BYTES], blocks = site->figures[LIVE_BLOCKS];
    GString *words = g_string_new(view_size(profile, bytes));
    if (blocks && (blocks < 0) == (bytes < 0))
        g_string_append_printf(words, " in %s", words_count((uint64_t)llabs(blocks), "block"));
    const double percent = bytes ? 100 * sqrt(site->variance) / fabs((double)bytes) : 0;
    if (percent >= 1)
        g_string_append_printf(words, ", give or take %.0f%%", percent);
    return words_take(g_string_free(words, false));
}

const char *view_leaked_words(const struct profile *profile, const struct site *site)
{
    return words_format("%s reclaimed, %s not reclaimed",
                        view_size(profile, site->figures[RECLAIMED_BYTES]),
                        view_size(profile, site->figures[LOST_BYTES]));
}

static const char *name_sources(const GArray *sources)
{
    if (sources->len != 1)
        return sources->len ? words_count(sources->len, "process") : "the profile";
    const struct source *source = &g_array_index(sources, struct source, 0);
    return words_format("pid %d", source->pid);
}

const char *view_summary(const struct profile *profile)
{
    if (profile->is_difference && !profile->sites->len)
        return words_format("nothing has grown in %s", name_sources(profile->sources));
    return words_format("%s live, %s reclaimed and %s lost but not reclaimed, in %s",
                        view_size(profile, profile_total(profile, LIVE_BYTES)),
                        view_size(profile, profile_total(profile, RECLAIMED_BYTES)),
                        view_size(profile, profile_total(profile, LOST_BYTES)),
                        name_sources(profile->sources));
}

const char *view_omissions(const struct profile *profile)
{
    if (!profile->steady_sites)
        return NULL;
    return words_format(
        "%s changed by no more than sampling can explain, %s in all; --verbose shows them",
        words_count(profile->steady_sites, "stack"), view_size(profile, profile->steady_bytes));
}
