#include "collector/stats.h"

#include "barrier/facilities.h"
#include "os/clock.h"
#include "policy/verdicts.h"
#include "spans/sweep.h"

/* Pauses are counted in buckets of microseconds, sixteen to each doubling. */
enum { BUCKET_BITS = 4, BUCKETS = (32 - BUCKET_BITS + 1) << BUCKET_BITS };

enum { LOSS_SCALE = 1024 };

static struct {
    _Atomic uint64_t cycles, cycles_given_up, live_bytes, marked_concurrent, marked_paused;
    _Atomic size_t kept, dead_after, loss_rate; /* by the last cycle */
    _Atomic uint64_t live_guest_bytes;
    _Atomic uint64_t pauses, pause_total, pause_longest;
    const char *_Atomic given_up, *_Atomic postponed;
    _Atomic uint32_t buckets[BUCKETS];
    struct reclaimed reclaimed_before; /* by the parent process */
    size_t faults_before;
} totals;

static size_t bucket_of(uint64_t microseconds)
{
    uint32_t value = (uint32_t)min_size(microseconds, UINT32_MAX);
    unsigned shift = (unsigned)(31 - BUCKET_BITS - __builtin_clz(value | 1U << BUCKET_BITS));
    return (shift << BUCKET_BITS) + (value >> shift);
}

static uint64_t bucket_ceiling(size_t bucket)
{
    size_t shift = max_size(bucket >> BUCKET_BITS, 1) - 1;
    return ((bucket - (shift << BUCKET_BITS) + 1) << shift) - 1;
}

static uint64_t pause_percentile(unsigned percent)
{
    uint64_t rank = (totals.pauses * percent + 99) / 100, seen = totals.buckets[0];
    size_t bucket = 0;
    while (seen < rank && bucket + 1 < BUCKETS)
        seen += totals.buckets[++bucket];
    return min_size(bucket_ceiling(bucket), totals.pause_longest / MICROSECOND);
}

void stats_add_pause(struct cycle_record *record, uint64_t nanoseconds)
{
    record->pauses++;
    record->longest_pause = max_size(record->longest_pause, nanoseconds);
    totals.buckets[bucket_of(nanoseconds / MICROSECOND)]++;
    totals.pauses++;
    totals.pause_total += nanoseconds;
    totals.pause_longest = max_size(totals.pause_longest, nanoseconds);
}

static void note_survivors(const struct cycle_record *record, size_t kept, size_t live)
{
    const size_t dead = kept - min_size(kept, live);
    const size_t gained = live - min_size(live, totals.live_bytes);
    const size_t all_lost = dead + record->reclaimed_bytes;
    const size_t lost = all_lost - min_size(all_lost, totals.dead_after);
    const bool leaks = record->reclaimed_bytes + verdict_totals.spared_bytes > dead / 2;
    totals.loss_rate = leaks ? lost * LOSS_SCALE / max_size(lost + gained, 1) : 0;
    totals.dead_after = leaks ? dead : 0;
    totals.kept = kept;
    totals.live_bytes = live;
}

void stats_add_cycle(const struct cycle_record *record, size_t kept)
{
    totals.marked_concurrent += record->marked_concurrent;
    totals.marked_paused += record->marked_paused;
    if (record->given_up) {
        totals.cycles_given_up++;
        totals.given_up = record->given_up;
        return;
    }
    const size_t live = record->marked_concurrent + record->marked_paused;
    totals.cycles++;
    if (record->realm == REALM_GUEST)
        totals.live_guest_bytes = live;
    else
        note_survivors(record, kept, live);
}

void stats_add_postponement(const char *reason)
{
    totals.postponed = reason;
}

uint64_t stats_count_cycles(void)
{
    return totals.cycles + totals.cycles_given_up;
}

void stats_read(struct gleaner_stats *stats)
{
    const struct reclaimed reclaimed = sweep_reclaimed();
    *stats = (struct gleaner_stats){
        .cycles = totals.cycles,
        .cycles_given_up = totals.cycles_given_up,
        .reclaimed_bytes = reclaimed.bytes - totals.reclaimed_before.bytes,
        .reclaimed_blocks = reclaimed.blocks - totals.reclaimed_before.blocks,
        .live_bytes = totals.live_bytes + totals.live_guest_bytes,
        .heap_bytes = heap.extent,
        .barrier_faults = barrier_faults() - totals.faults_before,
        .pauses = totals.pauses,
        .pause_total_us = totals.pause_total / MICROSECOND,
        .pause_max_us = totals.pause_longest / MICROSECOND,
        .pause_p50_us = pause_percentile(50),
        .pause_p99_us = pause_percentile(99),
        .marked_bytes_concurrent = totals.marked_concurrent,
        .marked_bytes_paused = totals.marked_paused,
        .barrier = barrier_name(facilities_barrier()),
    };
}

struct stats_reasons stats_reasons(void)
{
    const char *given_up = totals.given_up, *postponed = totals.postponed;
    return (struct stats_reasons){given_up ? given_up : "", postponed ? postponed : ""};
}

void stats_visit_pauses(void (*visit)(uint64_t longest, uint64_t count, void *data), void *data)
{
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        const uint32_t count = totals.buckets[bucket];
        if (count)
            visit(bucket_ceiling(bucket), count, data);
    }
}

/* New blocks are taken to be lost at the rate that the last cycle found. */
size_t stats_estimate_live_bytes(void)
{
    const size_t in_use = heap.in_use, after = totals.kept;
    const size_t lost =
        totals.dead_after + (in_use - min_size(in_use, after)) / LOSS_SCALE * totals.loss_rate;
    return in_use - min_size(in_use, lost) + totals.live_guest_bytes;
}

void stats_reset(void)
{
    memset(&totals, 0, sizeof totals);
    totals.reclaimed_before = sweep_reclaimed();
    totals.faults_before = barrier_faults();
}
