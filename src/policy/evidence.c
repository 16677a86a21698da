#include "policy/evidence.h"

#include "heap/marks.h"
#include "mark/checksum.h"
#include "mark/scan.h"
#include "os/assert.h"
#include "policy/verdicts.h"
#include "threads/thread.h"

/* For each thread a stale word or two may turn up, as its signal frames come and go. Where there is
 * random data, more may. */
enum { SHOWN_PER_THREAD = 4, SHOWN_AMID_NOISE = 4, NOISE_MARGIN = 4, UNLIKELY_ODDS = 1024 };

static bool are_void;

/* Set while the tallies are being changed, for the child of a fork that cuts that short. */
static volatile bool are_open;

static void explain_target(struct candidate candidate, void *holder)
{
    const uintptr_t target = slot_around(candidate.address).start;
    if (target != *(const uintptr_t *)holder)
        slot_explain(target);
}

/* What a reached block leads to is no further evidence. */
static void explain_targets(uintptr_t block, void *unused)
{
    (void)unused;
    if (kind_at(block) != KIND_LEAF)
        scan_block(slot_around(block), explain_target, &block);
}

/* A short number that is stored over the low bytes of an old pointer often makes such an address.
 * Few small blocks have one, so it costs little to count them all as one. */
static bool is_round(uintptr_t block)
{
    return block % PAGE_BYTES == 0 && range_size(slot_around(block)) < PAGE_BYTES / 4;
}

static void count_if_shown(uintptr_t block, void *unused)
{
    (void)unused;
    if (!slot_is_marked(block) || (slot_state(block) & STATE_EXPLAINED))
        return;
    struct dossier *dossier = dossier_of(block);
    dossier->shown += !(is_round(block) && dossier->is_round_shown);
    dossier->is_round_shown |= is_round(block);
    slot_explain(block);
}

static size_t count_threads(void)
{
    size_t count = 0;
    FOR_EACH_THREAD (thread)
        count++;
    return max_size(count, 1);
}

static size_t shown_to_convince(const struct dossier *dossier, size_t threads)
{
    const double accidents = noise_expected_accidents(dossier->held + dossier->reviewed);
    const size_t for_noise =
        accidents * UNLIKELY_ODDS < 1 ? 0 : SHOWN_AMID_NOISE + (size_t)(accidents * NOISE_MARGIN);
    return SHOWN_PER_THREAD * threads + for_noise;
}

/* Once the targets of all that was reached are explained. */
static void look_for_shown(void)
{
    heap_visit_blocks(STATE_WATCHED, count_if_shown, NULL);
    const size_t threads = count_threads();
    FOR_EACH_DOSSIER (dossier)
        if (dossier->shown >= shown_to_convince(dossier, threads))
            verdicts_find_hiding(dossier, "reached");
}

static inline void add_to(struct tallies *tallies, struct range block, bool is_witness)
{
    struct tally *tally = is_witness ? &tallies->witnesses : &tallies->others;
    tally->blocks++;
    tally->checksum += checksum_of(block);
}

static inline void audit(uintptr_t block, void *row)
{
    struct dossier *dossier = dossier_of(block);
    atomic_thread_fence(memory_order_acquire);
    const uint8_t state = slot_state(block);
    if (!(state & STATE_WATCHED)) /* the key may be that of the slot's next block */
        return;
    if (dossier->verdict == SITE_HIDING)
        slot_unwatch(block);
    else if (dossier->verdict == SITE_UNDECIDED || (state & STATE_WITNESS))
        add_to(&dossier->found, range_at(block, ((const struct row *)row)->slot_bytes),
               state & STATE_WITNESS);
}

static inline void examine_row(struct row row, void *any_is_reached)
{
    const uint64_t watched = states_with(row.first, STATE_WATCHED);
    const uint64_t reached = watched ? watched & *marks_of_row(row) : 0;
    *(bool *)any_is_reached |= reached != 0;
    row_visit_blocks(row, reached, explain_targets, NULL);
    row_visit_blocks(row, watched, audit, &row);
}

static void compare(struct dossier *dossier, struct tally found, struct tally expected)
{
    if (found.blocks != expected.blocks)
        verdicts_find_hiding(dossier, "freed");
    else if (found.checksum != expected.checksum)
        verdicts_find_hiding(dossier, "written");
}

void evidence_examine(void)
{
    are_void |= are_open;
    are_open = true;
    bool any_is_reached = false;
    heap_visit_rows(examine_row, &any_is_reached);
    if (any_is_reached)
        look_for_shown();
    FOR_EACH_DOSSIER (dossier) {
        if (are_void)
            dossier->expected = dossier->found;
        compare(dossier, dossier->found.witnesses, dossier->expected.witnesses);
        if (dossier->verdict == SITE_UNDECIDED)
            compare(dossier, dossier->found.others, dossier->expected.others);
    }
    are_void = false;
}

struct watch {
    bool of_proven_sites;
    size_t slot_bytes;
};

/* The program may free the block meanwhile, and another site take its slot. But then it is black.
 */
static inline void watch(uintptr_t block, void *data)
{
    const struct watch *watch = data;
    struct dossier *dossier = dossier_of(block);
    if (dossier->verdict != SITE_UNDECIDED) {
        if (watch->of_proven_sites)
            evidence_watch_held(block);
        return;
    }
    const bool is_witness = dossier->enlisted < MOST_WITNESS_BYTES;
    if (!slot_add_flags(block, STATE_WATCHED | (is_witness ? STATE_WITNESS : 0)))
        return;
    if (slot_is_marked(block)) {
        slot_unwatch(block);
        return;
    }
    dossier->enlisted += is_witness ? watch->slot_bytes : 0;
    add_to(&dossier->expected, range_at(block, watch->slot_bytes), is_witness);
}

static inline void watch_row(struct row row, void *of_proven_sites)
{
    const uint64_t lost = marks_lost_blocks(row);
    if (lost)
        row_visit_blocks(row, lost & ~states_with(row.first, STATE_WATCHED), watch,
                         &(struct watch){*(const bool *)of_proven_sites, row.slot_bytes});
}

void evidence_watch_lost(bool of_proven_sites)
{
    ASSERT(are_open && marks.are_held);
    heap_visit_rows(watch_row, &of_proven_sites);
}

/* It is no evidence itself, but a stale word may lead through it to blocks that would be. */
void evidence_watch_held(uintptr_t block)
{
    if ((slot_state(block) & STATE_WATCHED) || dossier_of(block)->verdict != SITE_PROVEN)
        return;
    slot_add_flags(block, STATE_WATCHED | STATE_EXPLAINED);
    if (dossier_of(block)->verdict != SITE_PROVEN) /* the slot has changed hands */
        slot_unwatch(block);
}

/* It is taken from the tally as it is now, so that a change still shows. */
void evidence_dismiss(uintptr_t witness)
{
    ASSERT(are_open);
    struct tally *tally = &dossier_of(witness)->expected.witnesses;
    const uint64_t checksum = checksum_of(slot_around(witness));
    if (!slot_remove_flags(witness, STATE_WITNESS))
        return;
    tally->blocks--;
    tally->checksum -= checksum;
}

void evidence_close(void)
{
    are_open = false;
}

void evidence_void_tallies(void)
{
    are_void = true;
}
