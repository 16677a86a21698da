/* What is known of each site, and when that proves it to leak.
 *
 * A leak grows without end. Blocks behind hidden pointers are mostly few, and are used again. So a
 * site is proven once it has gone on losing past an allowance, or is among the worst while all
 * together go on losing past a cap. Any use of a lost block (policy/evidence.h) overrules that.
 *
 * For the marker, unless it says otherwise. */
#ifndef GLEANER_POLICY_VERDICTS_H
#define GLEANER_POLICY_VERDICTS_H

#include "sites/site.h"

#define MOST_WITNESS_BYTES (4 * MIB)

enum verdict_kind { SITE_UNDECIDED, SITE_PROVEN, SITE_HIDING };

/* Of a site's watched blocks. */
struct tally {
    size_t blocks;
    uint64_t checksum;
};

struct tallies {
    struct tally witnesses, others;
};

struct dossier {
    enum verdict_kind verdict, announced;
    const char *evidence; /* what became of a lost block, if it hides */

    /* In this cycle: */
    size_t lost; /* the bytes of its white blocks, unless it was proven before */
    size_t held; /* of all that was spared for their sake; the last cycle's until that is done */
    size_t held_blocks;
    size_t shown;
    bool is_round_shown; /* a small block at the start of a page is among those */

    /* Its weight is the greater of `lost` and `held`. */
    size_t reviewed; /* the most that it has weighed at a review */
    size_t stepped;  /* what it weighed at its last step */
    unsigned gains, steps;
    bool has_gained_past_cap;

    size_t enlisted; /* the bytes of the blocks that were made witnesses */
    struct tallies expected, found;
};

/* One for each site that had been made when verdicts_open_cycle was last called. */
extern struct dossier *dossiers;
extern site_number dossier_count;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name. */
#define FOR_EACH_DOSSIER(name) \
    for (struct dossier *name = dossiers; (name) < dossiers + dossier_count; (name)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A block that changes hands meanwhile may have a newer site. It is black, so any dossier does. */
static inline struct dossier *dossier_in_granule(size_t granule)
{
    const site_number number = site_in_granule(granule);
    return &dossiers[number < dossier_count ? number : 0];
}

static inline struct dossier *dossier_of(uintptr_t block)
{
    return dossier_in_granule(granule_index(block));
}

/* Returns false when there is no memory. */
bool verdicts_open_cycle(void);

/* Whether the undecided sites have gained enough for a review. */
bool verdicts_are_losing_fast(void);

/* Once `lost` is known. Returns whether those that it leaves undecided have lately been losing
 * fast. */
bool verdicts_review(void);

/* Whether the cap will decide within two reviews, if the losses go on. */
bool verdicts_are_near(void);

/* The first is for an undecided site, and the second takes it back. */
void verdicts_prove(struct dossier *dossier);
void verdicts_retract(struct dossier *dossier);

void verdicts_find_hiding(struct dossier *dossier, const char *evidence);

/* What the witnesses of one proven site may hold. */
struct share {
    size_t bytes, blocks;
};
struct share verdicts_witness_share(void);

/* Visits the sites whose verdict has changed since the last call. */
void verdicts_announce(void (*visit)(const struct site *site, const struct dossier *dossier));

struct verdict_totals {
    _Atomic size_t spared_bytes; /* by the last cycle */
    _Atomic size_t proven_sites, hiding_sites;
};

/* Any thread may read these. */
extern struct verdict_totals verdict_totals;

#endif
