#include "policy/verdicts.h"

#include "os/assert.h"

#define SITE_ALLOWANCE (8 * MIB)
#define CAP (24 * MIB)
#define ALL_WITNESS_BYTES (12 * MIB)

/* Sites are reviewed when the undecided have gained this much, so that the rules do not depend on
 * how often cycles come. */
#define REVIEW_BYTES (2 * MIB)

enum {
    STEPS_TO_PROVE = 3, /* each is a gain of an eighth, past the allowance */
    GAINS_TO_PROVE = 3, /* of any size, once the cap is passed */

    /* After so many reviews past the cap one gain is enough: the leak moves from site to site. */
    PATIENCE = 4,

    /* So many come early after a fast loss, since a leak may show in bursts. */
    HURRIED_CYCLES = 6,

    SITES_WITH_FULL_SHARE = 3,
    ALL_WITNESS_BLOCKS = 32 * 1024,
};

struct dossier *dossiers;
site_number dossier_count;
struct verdict_totals verdict_totals;

static unsigned reviews_past_cap, hurried_cycles;

bool verdicts_open_cycle(void)
{
    static struct table table;
    const size_t count = sites_count();
    if (!table_reserve(&table, count * sizeof *dossiers, MOST_SITES * sizeof *dossiers))
        return false;
    dossiers = table.base;
    dossier_count = (site_number)count;
    FOR_EACH_DOSSIER (dossier) {
        dossier->lost = dossier->shown = 0;
        dossier->is_round_shown = false;
        dossier->found = (struct tallies){0};
        if (sites.all[dossier - dossiers].was_missed)
            verdicts_find_hiding(dossier, "freed");
    }
    return true;
}

void verdicts_find_hiding(struct dossier *dossier, const char *evidence)
{
    if (dossier->verdict == SITE_HIDING)
        return;
    verdict_totals.proven_sites -= dossier->verdict == SITE_PROVEN;
    verdict_totals.hiding_sites++;
    dossier->evidence = evidence;
    dossier->verdict = SITE_HIDING;
}

void verdicts_prove(struct dossier *dossier)
{
    ASSERT(dossier->verdict == SITE_UNDECIDED);
    dossier->verdict = SITE_PROVEN;
    verdict_totals.proven_sites++;
}

void verdicts_retract(struct dossier *dossier)
{
    ASSERT(dossier->verdict == SITE_PROVEN);
    dossier->verdict = dossier->announced = SITE_UNDECIDED;
    verdict_totals.proven_sites--;
}

static size_t weight_of(const struct dossier *dossier)
{
    return dossier->verdict == SITE_UNDECIDED ? max_size(dossier->lost, dossier->held) : 0;
}

static size_t gain_of(const struct dossier *dossier)
{
    const size_t weight = weight_of(dossier);
    return weight - min_size(weight, dossier->reviewed);
}

static size_t total_gain(void)
{
    size_t gain = 0;
    FOR_EACH_DOSSIER (dossier)
        gain += gain_of(dossier);
    return gain;
}

/* A holder's weight shows only once the sites of what it holds are proven. Were it to take its
 * steps from then on, each level of a structure would wait for the one below. */
static bool is_steady_holder(const struct dossier *dossier)
{
    return dossier->gains > STEPS_TO_PROVE && dossier->held > 2 * dossier->lost;
}

static void count_gain(struct dossier *dossier)
{
    const size_t weight = weight_of(dossier);
    dossier->gains++;
    if (weight <= SITE_ALLOWANCE || weight < dossier->stepped + dossier->stepped / 8)
        return;
    dossier->stepped = weight;
    if (++dossier->steps == STEPS_TO_PROVE || is_steady_holder(dossier))
        verdicts_prove(dossier);
}

/* No site counts for more than its allowance, or one large hidden structure would expose the rest.
 */
static bool cap_is_passed(void)
{
    size_t total = 0;
    FOR_EACH_DOSSIER (dossier)
        total += min_size(weight_of(dossier), SITE_ALLOWANCE);
    return total > CAP;
}

static unsigned magnitude_of(size_t gain)
{
    return (unsigned)(WORD_BITS - 1 - __builtin_clzl(gain));
}

/* Proves the steady losers, from the worst down, until they make up 15/16 of the gain. */
static void prove_the_worst(void)
{
    size_t gains[WORD_BITS] = {0}, left = total_gain();
    const size_t tolerated = left / 16;
    FOR_EACH_DOSSIER (dossier)
        if (gain_of(dossier))
            gains[magnitude_of(gain_of(dossier))] += gain_of(dossier);
    unsigned least = WORD_BITS;
    while (left > tolerated)
        left -= gains[--least];

    reviews_past_cap++;
    FOR_EACH_DOSSIER (dossier) {
        const size_t gain = gain_of(dossier);
        const bool is_among_worst = gain && magnitude_of(gain) >= least;
        dossier->has_gained_past_cap |= is_among_worst;
        if ((is_among_worst && dossier->gains >= GAINS_TO_PROVE) ||
            (reviews_past_cap > PATIENCE && dossier->has_gained_past_cap && weight_of(dossier)))
            verdicts_prove(dossier);
    }
}

static void forget_cap(void)
{
    reviews_past_cap = 0;
    FOR_EACH_DOSSIER (dossier)
        dossier->has_gained_past_cap = false;
}

bool verdicts_are_losing_fast(void)
{
    return total_gain() >= REVIEW_BYTES;
}

bool verdicts_review(void)
{
    if (!verdicts_are_losing_fast()) {
        hurried_cycles -= hurried_cycles > 0;
        return hurried_cycles;
    }
    FOR_EACH_DOSSIER (dossier)
        if (gain_of(dossier))
            count_gain(dossier);
    if (cap_is_passed())
        prove_the_worst();
    else
        forget_cap();

    hurried_cycles = verdicts_are_losing_fast() ? HURRIED_CYCLES : 0;
    FOR_EACH_DOSSIER (dossier)
        dossier->reviewed += gain_of(dossier);
    return hurried_cycles;
}

bool verdicts_are_near(void)
{
    return hurried_cycles && reviews_past_cap >= PATIENCE - 1 && reviews_past_cap <= PATIENCE;
}

/* Each witness costs time in every cycle, so many sites share a number of blocks too. */
struct share verdicts_witness_share(void)
{
    const size_t proven = max_size(verdict_totals.proven_sites, 1);
    return (struct share){min_size(ALL_WITNESS_BYTES / proven, MOST_WITNESS_BYTES),
                          proven <= SITES_WITH_FULL_SHARE ? MOST_WITNESS_BYTES / SMALLEST_SLOT
                                                          : ALL_WITNESS_BLOCKS / proven};
}

void verdicts_announce(void (*visit)(const struct site *site, const struct dossier *dossier))
{
    FOR_EACH_DOSSIER (dossier) {
        if (dossier->announced != dossier->verdict)
            visit(&sites.all[dossier - dossiers], dossier);
        dossier->announced = dossier->verdict;
    }
}
