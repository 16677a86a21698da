#include "growth.h"

#include <math.h>

#include "common/words.h"

/* A steady site passes this many standard errors about once in 400 comparisons. */
enum { SIGNIFICANCE = 3 };

/* One of the two, with the serial number of its profile for each identity. */
struct side {
    const struct profile *profile;
    GHashTable *serials;
};

static struct side side_of(const struct profile *profile)
{
    const struct side side = {profile, g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < profile->sources->len; i++) {
        const struct source *source = &g_array_index(profile->sources, struct source, i);
        g_hash_table_insert(side.serials, (char *)source->identity,
                            GSIZE_TO_POINTER(source->sampling.serial));
    }
    return side;
}

static const struct site *site_in(struct side side, const struct stack *stack)
{
    return g_hash_table_lookup(side.profile->by_place, stack->place);
}

/* Of the site's samples on one side, the variance of those that are old enough for the other. */
static double variance_known_to(struct side other, struct side side, const struct stack *stack)
{
    const struct site *site = site_in(side, stack);
    double variance = 0;
    for (guint i = 0; site && i < site->cohorts->len; i++) {
        const struct cohort *cohort = &g_array_index(site->cohorts, struct cohort, i);
        const struct source *source =
            &g_array_index(side.profile->sources, struct source, cohort->source);
        if (cohort->serial <=
            GPOINTER_TO_SIZE(g_hash_table_lookup(other.serials, source->identity)))
            variance += cohort->variance;
    }
    return variance;
}

static void add_site(struct site *sum, const struct site *site, int64_t sign)
{
    if (!site)
        return;
    for (enum figure figure = 0; figure < FIGURES; figure++)
        profile_add_to(&sum->figures[figure], sign * site->figures[figure]);
    for (guint i = 0; sum->kept_by && i < site->kept_by->len; i++) {
        struct holding holding = g_array_index(site->kept_by, struct holding, i);
        holding.bytes *= sign;
        g_array_append_val(sum->kept_by, holding);
    }
    sum->variance += site->variance;
}

/* Only the samples that came or went in between add to the error. */
static void subtract(struct site *change, struct side before, struct side after)
{
    const struct stack *stack = change->stack;
    add_site(change, site_in(after, stack), 1);
    add_site(change, site_in(before, stack), -1);
    const double shared =
        MIN(variance_known_to(before, after, stack), variance_known_to(after, before, stack));
    change->variance = MAX(change->variance - 2 * shared, 0);
}

static void compare(struct profile *growth, struct side before, struct side after,
                    const struct stack *stack, bool keeps_steady)
{
    struct site change = {.stack = stack};
    subtract(&change, before, after);
    const int64_t live = change.figures[LIVE_BYTES];
    const bool is_significant =
        fabs((double)live) > SIGNIFICANCE * sqrt(change.variance) || site_leaked_bytes(&change) > 0;
    if (is_significant || (keeps_steady && live)) {
        subtract(profile_site(growth, stack), before, after);
    } else if (live) {
        growth->steady_sites++;
        profile_add_to(&growth->steady_bytes, live);
        growth->steady_variance += change.variance;
    }
}

/* What a process had reclaimed before the first profile cancels only if it is in the second too. */
static void note_mismatch(struct profile *growth, struct side before, struct side after)
{
    for (guint i = 0; i < before.profile->sources->len; i++) {
        const struct source *source = &g_array_index(before.profile->sources, struct source, i);
        const gsize serial = GPOINTER_TO_SIZE(g_hash_table_lookup(after.serials, source->identity));
        if (!serial)
            profile_note(growth,
                         words_format("process %d is only in the first profile", source->pid));
        else if (serial < source->sampling.serial)
            profile_note(growth, words_keep("the first profile is the later one"));
    }
}

static struct profile *difference(const struct profile *before, const struct profile *after,
                                  bool keeps_steady)
{
    struct profile *growth = profile_new();
    const struct side first = side_of(before), second = side_of(after);
    growth->is_difference = true;
    g_array_append_vals(growth->sources, after->sources->data, after->sources->len);
    g_ptr_array_extend(growth->notes, after->notes, NULL, NULL);
    note_mismatch(growth, first, second);
    for (guint i = 0; i < after->sites->len; i++)
        compare(growth, first, second, ((const struct site *)after->sites->pdata[i])->stack,
                keeps_steady);
    for (guint i = 0; i < before->sites->len; i++) {
        const struct site *site = before->sites->pdata[i];
        if (!site_in(second, site->stack))
            compare(growth, first, second, site->stack, keeps_steady);
    }
    g_hash_table_unref(first.serials);
    g_hash_table_unref(second.serials);
    return growth;
}

/* Growth may be spread over many stacks, as in a recursion, of which none has enough to show. */
struct profile *growth_between(const struct profile *before, const struct profile *after,
                               bool keeps_steady)
{
    struct profile *growth = difference(before, after, keeps_steady);
    if ((double)growth->steady_bytes <= SIGNIFICANCE * sqrt(growth->steady_variance))
        return growth;
    profile_free(growth);
    return difference(before, after, true);
}
