/* reclaim=proven: a white block is reclaimed only if its site has shown itself to be a leak
 * (policy/verdicts.h), or the program has freed it. Any other is spared, with all that it holds. So
 * are a proven site's first lost blocks, its witnesses, in case the program comes back for them. */
#include "policy/proven.h"

#include "barrier/facilities.h"
#include "heap/marks.h"
#include "os/assert.h"
#include "policy/evidence.h"
#include "policy/verdicts.h"
#include "spans/sweep.h"

static struct {
    size_t white_bytes, spared_bytes, spared_blocks;
    struct share share; /* of witnesses, for each site */
} census;

static void init(void)
{
    if (!sites_init())
        facilities_lose(FACILITY_COLLECTION, "there was no memory for the sites");
}

/* The key is flagged here, while it is at hand, and cleared again if the block is spared. One that
 * is watched will most likely be, and is flagged only as it leaves the watch. */
static inline void count(uintptr_t block, size_t bytes, void *unused)
{
    (void)unused;
    const uint8_t state = slot_state(block);
    census.white_bytes += bytes;
    if (state & STATE_DEFERRED)
        return;
    dossier_of(block)->lost += bytes;
    if (!(state & STATE_WATCHED))
        block_condemn(block);
}

static bool pardon(uintptr_t block)
{
    census.spared_blocks++;
    block_pardon(block, site_of(block));
    return true;
}

static bool pardon_and_watch(uintptr_t block)
{
    evidence_watch(block);
    return pardon(block);
}

/* What the block holds is charged to its site. */
static void spare_block(struct tracer *tracer, struct dossier *dossier, uintptr_t block)
{
    ASSERT(!tracer->marked_bytes);
    const size_t blocks_before = census.spared_blocks;
    tracer->admit = dossier->verdict == SITE_HIDING ? pardon : pardon_and_watch;
    tracer_shade(tracer, block);
    tracer_step(tracer, SIZE_MAX);
    tracer->admit = NULL;
    dossier->held_blocks += census.spared_blocks - blocks_before;
    dossier->held += tracer->marked_bytes;
    census.spared_bytes += tracer->marked_bytes;
    tracer->marked_bytes = 0;
}

static inline void spare_unless_proven(uintptr_t block, size_t bytes, void *tracer)
{
    (void)bytes;
    struct dossier *dossier = dossier_of(block);
    if (dossier->verdict != SITE_PROVEN && !(slot_state(block) & STATE_DEFERRED) &&
        !slot_is_marked(block))
        spare_block(tracer, dossier, block);
}

static void spare_unproven_sites(struct tracer *tracer)
{
    bool any_has_lost = false;
    FOR_EACH_DOSSIER (dossier)
        any_has_lost |= dossier->verdict != SITE_PROVEN && dossier->lost;
    if (any_has_lost)
        marks_visit_white(spare_unless_proven, tracer);
}

/* A witness that takes its site far past the share may head a chain that has no end. It is let go,
 * and so are all that follow, each of which might hold the rest of the chain. */
static void spare_witness(uintptr_t block, void *tracer)
{
    struct dossier *dossier = dossier_of(block);
    if (dossier->verdict != SITE_PROVEN)
        return;
    const bool has_room = dossier->held + range_size(slot_around(block)) <= census.share.bytes &&
                          dossier->held_blocks < census.share.blocks;
    if (has_room && !slot_is_marked(block))
        spare_block(tracer, dossier, block);
    if (!has_room || dossier->held > 2 * census.share.bytes ||
        dossier->held_blocks > 2 * census.share.blocks)
        slot_change_flags(block, STATE_WITNESS, 0);
}

struct sparing proven_spare(struct tracer *tracer, bool (*review)(void))
{
    if (!sites.keys || !verdicts_open_cycle())
        return (struct sparing){0};
    census.white_bytes = census.spared_bytes = 0;
    evidence_look_for_shown();
    marks_visit_white(count, NULL);
    struct sparing result = {.wants_cycle_soon = review()};

    FOR_EACH_DOSSIER (dossier)
        dossier->held = dossier->held_blocks = 0;
    spare_unproven_sites(tracer);
    census.share = verdicts_witness_share();
    heap_visit_blocks(STATE_WITNESS, spare_witness, tracer);

    const size_t proven_before = verdict_totals.proven_sites;
    evidence_audit();
    if (verdict_totals.proven_sites != proven_before)
        spare_unproven_sites(tracer);

    FOR_EACH_DOSSIER (dossier)
        result.doubtful_bytes += dossier->verdict != SITE_HIDING ? dossier->held : 0;
    result.leaves_any = census.white_bytes > census.spared_bytes;
    verdict_totals.spared_bytes = census.spared_bytes;
    return result;
}

static struct sparing spare(struct tracer *tracer)
{
    return proven_spare(tracer, verdicts_review);
}

static void condemn(void)
{
    sweep_begin(SWEEP_WHITE);
}

static inline void flag(uintptr_t block, size_t bytes, void *unused)
{
    (void)bytes, (void)unused;
    if (!(slot_state(block) & STATE_DEFERRED))
        block_condemn(block);
}

static struct sparing spare_nothing(struct tracer *tracer)
{
    (void)tracer;
    if (sites.keys)
        marks_visit_white(flag, NULL);
    evidence_void_tallies();
    verdict_totals.spared_bytes = 0;
    return (struct sparing){.leaves_any = true};
}

const struct policy proven_on_request = {
    .reclaims = true, .spare = spare_nothing, .condemn = condemn};

const struct policy policy_proven = {.init = init,
                                     .reading = READING_THOROUGH,
                                     .on_request = &proven_on_request,
                                     .reclaims = true,
                                     .spare = spare,
                                     .condemn = condemn};
