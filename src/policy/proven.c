/* reclaim=proven: a white block is reclaimed only if its site has shown itself to be a leak
 * (policy/verdicts.h), or the program has freed it. Any other is spared, with all that it holds. So
 * are a proven site's first lost blocks, its witnesses, in case the program comes back for them. */
#include "policy/proven.h"

#include "barrier/facilities.h"
#include "heap/marks.h"
#include "heap/tables.h"
#include "os/assert.h"
#include "policy/evidence.h"
#include "policy/verdicts.h"
#include "spans/sweep.h"

/* Whatever is reclaimed, all that is spared must be traced first. That is put off until it may gain
 * a byte for every so many. */
enum { TRACED_PER_GAINED = 8 };

static bitmap_word *untraced; /* a bit for each granule: spared, and marked only */

static struct {
    size_t white_bytes, spared_bytes, traced_blocks;
    struct share share; /* of witnesses, for each site */
} census;

bool proven_init(void)
{
    static struct table table;
    if (!sites_init()) {
        facilities_lose(FACILITY_COLLECTION, "there was no memory for the sites");
        return false;
    }
    untraced = heap_add_side_table(&table, BIT_PER(GRANULE_BYTES));
    return true;
}

static inline void count_row(struct row row, void *unused)
{
    (void)unused;
    const uint64_t white = marks_white_blocks(row);
    if (!white)
        return;
    census.white_bytes += count_bits(white) * row.slot_bytes;
    for (uint64_t lost = white & ~states_with(row.first, STATE_DEFERRED); lost; lost &= lost - 1) {
        struct dossier *dossier = dossier_in_granule(row.first + lowest_bit(lost));
        if (dossier->verdict != SITE_PROVEN)
            dossier->lost += row.slot_bytes;
    }
}

static bool admit(uintptr_t block)
{
    census.traced_blocks++;
    evidence_watch_held(block);
    return true;
}

/* What the block holds is charged to its site. */
static inline void trace(uintptr_t block, void *data)
{
    struct tracer *tracer = data;
    struct dossier *dossier = dossier_of(block);
    ASSERT(!tracer->marked_bytes && tracer->admit == admit);
    census.traced_blocks = 0;
    tracer_trace_from(tracer, block);
    dossier->held_blocks += census.traced_blocks;
    dossier->held += tracer->marked_bytes;
    census.spared_bytes += tracer->marked_bytes;
    tracer->marked_bytes = 0;
}

static inline void mark_unless_proven(struct row row, void *unused)
{
    (void)unused;
    uint64_t spared = 0;
    for (uint64_t lost = marks_lost_blocks(row); lost; lost &= lost - 1)
        if (dossier_in_granule(row.first + lowest_bit(lost))->verdict != SITE_PROVEN)
            spared |= lost & -lost;
    if (spared)
        untraced[row.first / WORD_BITS] = spared & ~atomic_fetch_or(marks_of_row(row), spared);
}

static inline void trace_row(struct row row, void *tracer)
{
    row_visit_blocks(row, untraced[row.first / WORD_BITS], trace, tracer);
}

/* All are marked before any is scanned. So they are read in the order of their addresses, and a
 * site is charged only for what would otherwise be reclaimed. */
static void spare_unproven_sites(struct tracer *tracer)
{
    tables_clear_granule_bits(untraced);
    heap_visit_rows(mark_unless_proven, NULL);
    heap_visit_rows(trace_row, tracer);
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
    if (has_room && slot_mark(block))
        trace(block, tracer);
    if (!has_room || dossier->held > 2 * census.share.bytes ||
        dossier->held_blocks > 2 * census.share.blocks)
        evidence_dismiss(block);
}

static inline void condemn_row(struct row row, void *unused)
{
    (void)unused;
    sites_condemn(row, marks_lost_blocks(row));
}

static void spare_some(struct tracer *tracer, bool any_is_unproven)
{
    FOR_EACH_DOSSIER (dossier)
        dossier->held = dossier->held_blocks = 0;
    census.spared_bytes = 0;
    census.share = verdicts_witness_share();
    tracer->admit = admit;
    if (any_is_unproven) {
        evidence_watch_lost(false);
        spare_unproven_sites(tracer);
    }
    heap_visit_blocks(STATE_WITNESS, spare_witness, tracer);
    tracer->admit = NULL;
    heap_visit_rows(condemn_row, NULL);
}

/* Nothing will be swept, and so nothing need be marked. */
static void spare_all(void)
{
    FOR_EACH_DOSSIER (dossier)
        dossier->held = dossier->lost;
    census.spared_bytes = census.white_bytes;
    if (census.white_bytes)
        evidence_watch_lost(true);
}

struct sparing proven_spare(struct tracer *tracer, bool (*review)(void))
{
    if (!sites.keys || !verdicts_open_cycle())
        return (struct sparing){0};
    evidence_examine();
    census.white_bytes = 0;
    heap_visit_rows(count_row, NULL);
    const size_t proven_at_census = verdict_totals.proven_sites;
    struct sparing result = {.wants_cycle_soon = review()};
    ASSERT(verdict_totals.proven_sites >= proven_at_census);

    size_t unproven_bytes = 0;
    FOR_EACH_DOSSIER (dossier)
        unproven_bytes += dossier->verdict != SITE_PROVEN ? dossier->lost : 0;
    if (census.white_bytes - unproven_bytes > unproven_bytes / TRACED_PER_GAINED)
        spare_some(tracer, unproven_bytes != 0);
    else
        spare_all();
    evidence_close();

    /* The first is by what they turn out to hold. */
    result.has_seen_enough = verdicts_are_losing_fast() || verdicts_are_near();
    result.wants_cycle_soon |= result.has_seen_enough;
    result.doubtful_bytes = census.spared_bytes;
    FOR_EACH_DOSSIER (dossier)
        result.doubtful_bytes -= dossier->verdict == SITE_HIDING ? dossier->held : 0;
    result.leaves_any = census.white_bytes > census.spared_bytes;
    verdict_totals.spared_bytes = census.spared_bytes;
    return result;
}

static void init(void)
{
    proven_init();
}

static struct sparing spare(struct tracer *tracer)
{
    return proven_spare(tracer, verdicts_review);
}

static struct sparing spare_nothing(struct tracer *tracer)
{
    (void)tracer;
    if (sites.keys)
        heap_visit_rows(condemn_row, NULL);
    evidence_void_tallies();
    verdict_totals.spared_bytes = 0;
    return (struct sparing){.leaves_any = true};
}

const struct policy proven_on_request = {
    .reclaims = true, .spare = spare_nothing, .condemn = sweep_begin_white};

const struct policy policy_proven = {.init = init,
                                     .reading = READING_THOROUGH,
                                     .on_request = &proven_on_request,
                                     .reclaims = true,
                                     .spare = spare,
                                     .condemn = sweep_begin_white};
