#include "profile/samples.h"

#include "containers/catalogue.h"
#include "heap/marks.h"
#include "heap/tables.h"
#include "sites/site.h"
#include "spans/sweep.h"
#include "threads/thread.h"

enum { MOST_ITEMS = 1 << 24, LEAST_PURGED = 1024 };

static struct lock lock = LOCK_OF(RANK_SAMPLES);
static struct catalogue samples;   /* by block */
static struct catalogue reclaimed; /* by stack, plus 1 */
static size_t count_after_purge;
static uint32_t profiles;

static bool awaits_judgement;
static struct snapshot snapshot;
static struct table copies[2];

/* Adds a zeroed item if need be. Returns NULL when there is no room. */
static void *item_for(struct catalogue *list, uintptr_t key, size_t item_bytes)
{
    ASSERT(lock_is_held(&lock));
    const size_t number = catalogue_number(list, key, item_bytes, MOST_ITEMS);
    return number ? (char *)list->items.base + (number - 1) * item_bytes : NULL;
}

static struct sample *sample_at(size_t position)
{
    return (struct sample *)samples.items.base + position;
}

static bool is_alive(uintptr_t block)
{
    return heap_is_block(block) && (block_key(block) & KEY_SAMPLED);
}

static void purge(void)
{
    ASSERT(lock_is_held(&lock));
    size_t kept = 0;
    tables_begin_reading();
    for (size_t i = 0; i < samples.count; i++) {
        const struct sample sample = *sample_at(i);
        if (!is_alive(sample.block)) {
            map_remove(&samples.numbers, sample.block);
        } else if (kept++ != i) {
            *sample_at(kept - 1) = sample;
            *map_find(&samples.numbers, sample.block) = kept;
        }
    }
    tables_end_reading();
    samples.count = count_after_purge = kept;
}

/* One that the program had freed, under free=defer, was no leak. */
static void note_reclaimed(uintptr_t block)
{
    if (!(block_key(block) & KEY_SAMPLED) || (slot_state(block) & STATE_DEFERRED))
        return;
    lock_acquire(&lock);
    const uintptr_t *number = map_find(&samples.numbers, block);
    const struct sample *sample = number ? sample_at(*number - 1) : NULL;
    struct reclaimed_samples *total =
        sample ? item_for(&reclaimed, sample->stack + 1, sizeof *total) : NULL;
    if (total) {
        total->stack = sample->stack;
        total->bytes += sample->size * sample->weight / SAMPLE_SCALE;
        total->weight += sample->weight;
    }
    block_set_key(block, block_key(block) & (uint16_t)~KEY_SAMPLED);
    lock_release(&lock);
}

void samples_add(uintptr_t block, size_t size, uint64_t weight, stack_id stack)
{
    ASSERT(thread_is_shielded());
    sweep_follow(block, note_reclaimed);
    lock_acquire(&lock);
    if (samples.count >= 2 * max_size(count_after_purge, LEAST_PURGED))
        purge();
    struct sample *sample = item_for(&samples, block, sizeof *sample);
    if (sample) {
        *sample = (struct sample){
            .block = block, .size = size, .weight = weight, .stack = stack, .serial = profiles + 1};
        block_set_key(block, block_key(block) | KEY_SAMPLED);
    }
    lock_release(&lock);
}

uint32_t samples_begin_profile(void)
{
    lock_acquire(&lock);
    const uint32_t serial = ++profiles;
    lock_release(&lock);
    awaits_judgement = true;
    return serial;
}

/* A block that is younger than the profile may be white for that reason alone. */
void samples_judge(void)
{
    if (!awaits_judgement)
        return;
    awaits_judgement = false;
    ASSERT(tables_are_being_read());
    lock_acquire(&lock);
    for (struct sample *sample = sample_at(0); sample < sample_at(samples.count); sample++) {
        const bool is_lost =
            sample->serial <= profiles && is_alive(sample->block) && !slot_is_marked(sample->block);
        sample->keeper.kind = is_lost ? KEEPER_NONE : KEEPER_UNKNOWN;
    }
    lock_release(&lock);
}

static void *copy_of(const struct catalogue *list, struct table *copy, size_t item_bytes)
{
    if (!table_reserve(copy, (list->count + 1) * item_bytes, (MOST_ITEMS + 1) * item_bytes))
        return NULL;
    return list->count ? memcpy(copy->base, list->items.base, list->count * item_bytes)
                       : copy->base;
}

/* Those that are younger than the profile wait for the next. */
static bool index_snapshot(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct sample sample = snapshot.samples[i];
        if (sample.serial > profiles)
            continue;
        uintptr_t *number = map_insert(&snapshot.numbers, sample.block);
        if (!number)
            return false;
        snapshot.samples[snapshot.count] = sample;
        *number = ++snapshot.count;
    }
    return true;
}

struct snapshot *samples_take_snapshot(void)
{
    ASSERT(!snapshot.count);
    lock_acquire(&lock);
    purge();
    const size_t count = samples.count;
    snapshot.samples = copy_of(&samples, &copies[0], sizeof *snapshot.samples);
    snapshot.reclaimed = copy_of(&reclaimed, &copies[1], sizeof *snapshot.reclaimed);
    snapshot.reclaimed_count = reclaimed.count;
    lock_release(&lock);
    return snapshot.samples && snapshot.reclaimed && index_snapshot(count) ? &snapshot : NULL;
}

void samples_end_profile(void)
{
    awaits_judgement = false;
    snapshot.count = 0;
    map_clear(&snapshot.numbers);
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        table_shrink(&copies[i], 0);
}

/* The marker may have been in the middle of a profile, which it makes without the lock. */
void samples_at_fork(enum fork_stage stage)
{
    lock_at_fork(&lock, stage);
    if (stage != FORK_CHILD || !samples.items.base)
        return;
    catalogue_clear(&reclaimed);
    samples_end_profile();
}
