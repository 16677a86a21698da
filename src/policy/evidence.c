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
static void explain_targets(uintptr_t block, void *any_is_reached)
{
    if (!slot_is_marked(block))
        return;
    *(bool *)any_is_reached = true;
    if (kind_at(block) != KIND_LEAF)
        scan_block(slot_around(block), explain_target, &block);
}

static void count_if_shown(uintptr_t block, void *unused)
{
    (void)unused;
    if (!slot_is_marked(block) || (slot_state(block) & STATE_EXPLAINED))
        return;
    dossier_of(block)->shown++;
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

void evidence_look_for_shown(void)
{
    are_void |= are_open;
    are_open = true;
    bool any_is_reached = false;
    heap_visit_blocks(STATE_WATCHED, explain_targets, &any_is_reached);
    if (!any_is_reached)
        return;
    heap_visit_blocks(STATE_WATCHED, count_if_shown, NULL);
    const size_t threads = count_threads();
    FOR_EACH_DOSSIER (dossier)
        if (dossier->shown >= shown_to_convince(dossier, threads))
            verdicts_find_hiding(dossier, "reached");
}

static void add_to(struct tally *tally, uint64_t checksum)
{
    tally->blocks++;
    tally->checksum += checksum;
}

static void take_from(struct tally *tally, uint64_t checksum)
{
    tally->blocks--;
    tally->checksum -= checksum;
}

/* The program may free it meanwhile, and another site take the slot. That changes the key. */
void evidence_watch(uintptr_t block)
{
    ASSERT(are_open);
    const uint16_t key = block_key(block);
    if (!(key & KEY_CONDEMNED) || (slot_state(block) & STATE_WATCHED))
        return;
    struct dossier *dossier = &dossiers[key % MOST_SITES];
    const bool is_witness =
        dossier->verdict == SITE_UNDECIDED && dossier->enlisted < MOST_WITNESS_BYTES;
    if (dossier->verdict == SITE_HIDING ||
        !slot_change_flags(block, 0, STATE_WATCHED | (is_witness ? STATE_WITNESS : 0)))
        return;
    const struct range memory = slot_around(block);
    if (block_key(block) != key) {
        slot_change_flags(block, STATE_WATCH, 0);
        return;
    }
    dossier->enlisted += is_witness ? range_size(memory) : 0;
    add_to(&dossier->expected, checksum_of(memory));
}

/* One that leaves the watch is taken from the expected tally as it is now, so that a change still
 * shows. */
static void audit(uintptr_t block, void *unused)
{
    (void)unused;
    struct dossier *dossier = dossier_of(block);
    atomic_thread_fence(memory_order_acquire);
    if (!(slot_state(block) & STATE_WATCHED)) /* the key may be that of the slot's next block */
        return;
    if (dossier->verdict == SITE_HIDING) {
        slot_change_flags(block, STATE_WATCH, 0);
        return;
    }
    const uint64_t checksum = checksum_of(slot_around(block));
    if (slot_is_marked(block)) {
        add_to(&dossier->found, checksum);
    } else if (slot_change_flags(block, STATE_WATCH, 0)) {
        take_from(&dossier->expected, checksum);
        block_condemn(block);
    }
}

void evidence_audit(void)
{
    ASSERT(are_open);
    heap_visit_blocks(STATE_WATCHED, audit, NULL);
    FOR_EACH_DOSSIER (dossier) {
        if (are_void)
            dossier->expected = dossier->found;
        if (dossier->found.blocks != dossier->expected.blocks)
            verdicts_find_hiding(dossier, "freed");
        else if (dossier->found.checksum != dossier->expected.checksum)
            verdicts_find_hiding(dossier, "written");
    }
    are_void = false;
    are_open = false;
}

void evidence_void_tallies(void)
{
    are_void = true;
}
