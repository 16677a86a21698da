#include "collector/stats.h"

#include "barrier/facilities.h"
#include "binding/binding.h"
#include "os/clock.h"
#include "os/syscall.h"
#include "policy/verdicts.h"
#include "spans/sweep.h"

/* Pauses are counted in buckets of microseconds, sixteen to each doubling. */
enum { BUCKET_BITS = 4, BUCKETS = (32 - BUCKET_BITS + 1) << BUCKET_BITS };

static struct {
    _Atomic uint64_t cycles, cycles_given_up, live_bytes, marked_concurrent, marked_paused;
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

void stats_add_cycle(const struct cycle_record *record)
{
    totals.marked_concurrent += record->marked_concurrent;
    totals.marked_paused += record->marked_paused;
    if (record->given_up) {
        totals.cycles_given_up++;
        totals.given_up = record->given_up;
    } else {
        totals.cycles++;
        totals.live_bytes = record->marked_concurrent + record->marked_paused;
    }
}

void stats_add_postponement(const char *reason)
{
    totals.postponed = reason;
}

struct figure {
    const char *name;
    uint64_t value;
};

void stats_describe_cycle(const struct cycle_record *record, struct text *line)
{
    const struct figure figures[] = {
        {"heap_before_kib", record->heap_before / KIB},
        {"heap_after_kib", record->heap_after / KIB},
        {"reclaimed_kib", record->reclaimed_bytes / KIB},
        {"live_kib", (record->marked_concurrent + record->marked_paused) / KIB},
        {"roots_kib", record->root_bytes / KIB},
        {"faults", record->faults},
        {"precleanings", record->precleanings},
        {"pauses", record->pauses},
        {"pause_max_us", record->longest_pause / MICROSECOND},
        {"took_us", record->nanoseconds / MICROSECOND},
        {"spared_kib", verdict_totals.spared_bytes / KIB},
    };
    text_add(line, "gleaner: cycle ");
    text_add_decimal(line, totals.cycles + totals.cycles_given_up);
    text_add(line, " pid=");
    text_add_decimal(line, (uint64_t)os_syscall(SYS_getpid));
    text_add(line, " barrier=");
    text_add(line, barrier_name(record->barrier));
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        text_add(line, " ");
        text_add(line, figures[i].name);
        text_add(line, "=");
        text_add_decimal(line, figures[i].value);
    }
    if (record->given_up) {
        text_add(line, " given up: ");
        text_add(line, record->given_up);
    }
    text_add(line, "\n");
}

/* The strings are our own constants, and need no escapes. */
static void add_member(struct text *json, const char *name, const char *string)
{
    text_add(json, json->length ? ",\n  \"" : "{\n  \"");
    text_add(json, name);
    text_add(json, "\": ");
    if (string) {
        text_add(json, "\"");
        text_add(json, string);
        text_add(json, "\"");
    }
}

static void add_pause_histogram(struct text *json)
{
    add_member(json, "pause_histogram_us", NULL);
    text_add(json, "[");
    const char *opening = "[";
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        uint32_t count = totals.buckets[bucket];
        if (!count)
            continue;
        text_add(json, opening);
        text_add_decimal(json, bucket_ceiling(bucket));
        text_add(json, ", ");
        text_add_decimal(json, count);
        text_add(json, "]");
        opening = ", [";
    }
    text_add(json, "]");
}

void stats_read(struct gleaner_stats *stats)
{
    const struct reclaimed reclaimed = sweep_reclaimed();
    *stats = (struct gleaner_stats){
        .cycles = totals.cycles,
        .cycles_given_up = totals.cycles_given_up,
        .reclaimed_bytes = reclaimed.bytes - totals.reclaimed_before.bytes,
        .reclaimed_blocks = reclaimed.blocks - totals.reclaimed_before.blocks,
        .live_bytes = totals.live_bytes,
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

#define FIGURE(name)      \
    {                     \
#name, stats.name \
    }

void stats_describe_as_json(struct text *json)
{
    struct gleaner_stats stats;
    stats_read(&stats);
    const struct figure figures[] = {
        {"version", 1},
        FIGURE(cycles),
        FIGURE(cycles_given_up),
        FIGURE(reclaimed_bytes),
        FIGURE(reclaimed_blocks),
        FIGURE(live_bytes),
        FIGURE(heap_bytes),
        FIGURE(barrier_faults),
        FIGURE(pauses),
        FIGURE(pause_total_us),
        FIGURE(pause_max_us),
        FIGURE(pause_p50_us),
        FIGURE(pause_p99_us),
        FIGURE(marked_bytes_concurrent),
        FIGURE(marked_bytes_paused),
        {"spared_bytes", verdict_totals.spared_bytes},
        {"proven_sites", verdict_totals.proven_sites},
        {"hiding_sites", verdict_totals.hiding_sites},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        add_member(json, figures[i].name, NULL);
        text_add_decimal(json, figures[i].value);
    }
    add_pause_histogram(json);
    const char *given_up = totals.given_up, *postponed = totals.postponed;
    add_member(json, "given_up_reason", given_up ? given_up : "");
    add_member(json, "postponed_reason", postponed ? postponed : "");
    add_member(json, "barrier", stats.barrier);
    add_member(json, "barrier_reason", facilities_reason());
    const char *allocator = binding_own_allocator();
    add_member(json, "own_allocator", allocator ? allocator : "");
    add_member(json, "collecting", NULL);
    text_add(json, facilities_have(FACILITY_COLLECTION) && !allocator ? "true\n}\n" : "false\n}\n");
}

void stats_reset(void)
{
    memset(&totals, 0, sizeof totals);
    totals.reclaimed_before = sweep_reclaimed();
    totals.faults_before = barrier_faults();
}
