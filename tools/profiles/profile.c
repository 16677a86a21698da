#include "profile.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/words.h"

const char *const figure_keys[FIGURES] = {[LIVE_BYTES] = "live_bytes",
                                          [LIVE_BLOCKS] = "live_blocks",
                                          [LOST_BYTES] = "lost_bytes",
                                          [RECLAIMED_BYTES] = "reclaimed_bytes",
                                          [RECLAIMED_BLOCKS] = "reclaimed_blocks"};

static void free_site(void *element)
{
    struct site *site = element;
    g_array_unref(site->kept_by);
    g_array_unref(site->cohorts);
    g_free(site);
}

struct profile *profile_new(void)
{
    struct profile *profile = g_new0(struct profile, 1);
    profile->sources = g_array_new(false, false, sizeof(struct source));
    profile->sites = g_ptr_array_new_with_free_func(free_site);
    profile->by_place = g_hash_table_new(NULL, NULL);
    profile->notes = g_ptr_array_new();
    return profile;
}

void profile_free(struct profile *profile)
{
    g_array_unref(profile->sources);
    g_ptr_array_unref(profile->sites);
    g_hash_table_unref(profile->by_place);
    g_ptr_array_unref(profile->notes);
    g_free(profile);
}

struct site *profile_site(struct profile *profile, const struct stack *stack)
{
    struct site *site = g_hash_table_lookup(profile->by_place, stack->place);
    if (!site) {
        site = g_new0(struct site, 1);
        site->stack = stack;
        site->kept_by = g_array_new(false, false, sizeof(struct holding));
        site->cohorts = g_array_new(false, false, sizeof(struct cohort));
        g_hash_table_insert(profile->by_place, (char *)stack->place, site);
        g_ptr_array_add(profile->sites, site);
    }
    return site;
}

void profile_add_to(int64_t *sum, int64_t more)
{
    if (__builtin_add_overflow(*sum, more, sum) || *sum == INT64_MIN)
        *sum = more < 0 ? -INT64_MAX : INT64_MAX;
}

void profile_note(struct profile *profile, const char *note)
{
    g_ptr_array_add(profile->notes, (char *)note);
}

static int64_t rounded(double figure)
{
    return figure < (double)(INT64_MAX / 2) ? llround(figure) : INT64_MAX;
}

/* A block that had the chance p stands for 1/p, and adds (1 - p) / p^2 squares to the variance. */
static void add_sample(struct site *site, guint source, const struct sample *sample)
{
    const double size = (double)sample->bytes;
    const struct holding holding = {sample->keeper, rounded(size * sample->weight)};
    profile_add_to(&site->figures[sample->keeper ? LIVE_BYTES : LOST_BYTES], holding.bytes);
    if (!sample->keeper)
        return;
    const struct cohort cohort = {source, sample->serial,
                                  size * size * sample->weight * MAX(sample->weight - 1, 0)};
    profile_add_to(&site->figures[LIVE_BLOCKS], rounded(sample->weight));
    site->variance += cohort.variance;
    g_array_append_val(site->kept_by, holding);
    g_array_append_val(site->cohorts, cohort);
}

void profile_add_process(struct profile *profile, const struct process *process)
{
    const struct source source = {.pid = process->pid,
                                  .command = process->command,
                                  .identity = words_format("%" PRIx64, process->identity),
                                  .sampling = process->sampling};
    for (guint i = 0; i < process->samples->len; i++) {
        const struct sample *sample = &g_array_index(process->samples, struct sample, i);
        add_sample(profile_site(profile, sample->stack), profile->sources->len, sample);
    }
    for (guint i = 0; i < process->swept->len; i++) {
        const struct part *part = &g_array_index(process->swept, struct part, i);
        struct site *site = profile_site(profile, part->stack);
        profile_add_to(&site->figures[RECLAIMED_BYTES], (int64_t)part->amount.bytes);
        profile_add_to(&site->figures[RECLAIMED_BLOCKS], (int64_t)part->amount.blocks);
    }
    for (guint i = 0; i < process->notes->len; i++)
        profile_note(profile, process->notes->pdata[i]);
    g_array_append_val(profile->sources, source);
}

static int larger_first(int64_t one, int64_t other)
{
    return (one < other) - (one > other);
}

static int compare_roots(const void *left, const void *right)
{
    const struct holding *one = left, *other = right;
    return strcmp(one->root, other->root);
}

static int compare_holdings(const void *left, const void *right)
{
    const struct holding *one = left, *other = right;
    return larger_first(one->bytes, other->bytes);
}

static void tidy_holdings(GArray *holdings)
{
    g_array_sort(holdings, compare_roots);
    guint kept = 0;
    for (guint next = 0; next < holdings->len;) {
        struct holding sum = {.root = g_array_index(holdings, struct holding, next).root};
        for (;
             next < holdings->len && g_array_index(holdings, struct holding, next).root == sum.root;
             next++)
            profile_add_to(&sum.bytes, g_array_index(holdings, struct holding, next).bytes);
        if (sum.bytes)
            g_array_index(holdings, struct holding, kept++) = sum;
    }
    g_array_set_size(holdings, kept);
    g_array_sort(holdings, compare_holdings);
}

static int compare_cohorts(const void *left, const void *right)
{
    const struct cohort *one = left, *other = right;
    return one->source != other->source
               ? larger_first(other->source, one->source)
               : larger_first((int64_t)other->serial, (int64_t)one->serial);
}

static void tidy_cohorts(GArray *cohorts)
{
    g_array_sort(cohorts, compare_cohorts);
    struct cohort *all = (struct cohort *)cohorts->data;
    guint kept = 0;
    for (guint next = 0; next < cohorts->len; next++)
        if (kept && compare_cohorts(&all[kept - 1], &all[next]) == 0)
            all[kept - 1].variance += all[next].variance;
        else
            all[kept++] = all[next];
    g_array_set_size(cohorts, kept);
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *one = *(const struct site *const *)left,
                      *other = *(const struct site *const *)right;
    const int order = larger_first(one->figures[LIVE_BYTES], other->figures[LIVE_BYTES]);
    return order ? order : larger_first(site_leaked_bytes(one), site_leaked_bytes(other));
}

static void tidy_notes(GPtrArray *notes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    guint kept = 0;
    for (guint next = 0; next < notes->len; next++)
        if (g_hash_table_add(seen, notes->pdata[next]))
            notes->pdata[kept++] = notes->pdata[next];
    g_ptr_array_set_size(notes, (gint)kept);
}

void profile_tidy(struct profile *profile)
{
    for (guint i = 0; i < profile->sites->len; i++) {
        struct site *site = profile->sites->pdata[i];
        tidy_holdings(site->kept_by);
        tidy_cohorts(site->cohorts);
    }
    g_ptr_array_sort(profile->sites, compare_sites);
    tidy_notes(profile->notes);
}

int64_t site_leaked_bytes(const struct site *site)
{
    int64_t sum = site->figures[LOST_BYTES];
    profile_add_to(&sum, site->figures[RECLAIMED_BYTES]);
    return sum;
}

int64_t profile_total(const struct profile *profile, enum figure figure)
{
    int64_t sum = 0;
    for (guint i = 0; i < profile->sites->len; i++)
        profile_add_to(&sum, ((const struct site *)profile->sites->pdata[i])->figures[figure]);
    return sum;
}
