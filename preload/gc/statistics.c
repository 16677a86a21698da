/* libgc's figures. They are about its blocks alone, and not those from malloc. */
#include <string.h>

#include "enter.h"

#include "gc/finalizing.h"
#include "gc/pace.h"
#include "os/clock.h"

static struct GC_prof_stats_s read_figures(void)
{
    const struct history history = finalizing_history();
    const struct turnover now = blocks_turnover();
    const size_t in_use = heap.guests_in_use, size = max_size(pace_heap_bytes(), in_use);
    return (struct GC_prof_stats_s){.heapsize_full = size,
                                    .free_bytes_full = size - in_use,
                                    .bytes_allocd_since_gc =
                                        now.allocated - history.turnover.allocated,
                                    .allocd_bytes_before_gc = history.turnover.allocated,
                                    .non_gc_bytes = GC_non_gc_bytes,
                                    .gc_no = GC_gc_no,
                                    .bytes_reclaimed_since_gc = history.reclaimed,
                                    .reclaimed_bytes_before_gc = history.reclaimed_before,
                                    .expl_freed_bytes_since_gc = now.freed - history.turnover.freed,
                                    .obtained_from_os_bytes = size};
}

/* The fields that we lack are all ones, as the contract says. */
size_t GC_get_prof_stats(struct GC_prof_stats_s *stats, size_t size)
{
    const struct GC_prof_stats_s figures = read_figures();
    memset(stats, UINT8_MAX, size);
    memcpy(stats, &figures, min_size(size, sizeof figures));
    return min_size(size, sizeof figures);
}

size_t GC_get_prof_stats_unsafe(struct GC_prof_stats_s *stats, size_t size)
{
    return GC_get_prof_stats(stats, size);
}

#define GIVES_FIGURE(name, field)    \
    size_t name(void)                \
    {                                \
        return read_figures().field; \
    }

GIVES_FIGURE(GC_get_heap_size, heapsize_full)
GIVES_FIGURE(GC_get_free_bytes, free_bytes_full)
GIVES_FIGURE(GC_get_unmapped_bytes, unmapped_bytes)
GIVES_FIGURE(GC_get_bytes_since_gc, bytes_allocd_since_gc)
GIVES_FIGURE(GC_get_expl_freed_bytes_since_gc, expl_freed_bytes_since_gc)
GIVES_FIGURE(GC_get_obtained_from_os_bytes, obtained_from_os_bytes)

size_t GC_get_total_bytes(void)
{
    return blocks_turnover().allocated;
}

size_t GC_get_memory_use(void)
{
    return heap.guests_in_use;
}

GC_word GC_get_gc_no(void)
{
    return GC_gc_no;
}

static void give(GC_word *place, GC_word figure)
{
    if (place)
        *place = figure;
}

void GC_get_heap_usage_safe(GC_word *size, GC_word *free, GC_word *unmapped, GC_word *since,
                            GC_word *total)
{
    const struct GC_prof_stats_s figures = read_figures();
    give(size, figures.heapsize_full);
    give(free, figures.free_bytes_full);
    give(unmapped, figures.unmapped_bytes);
    give(since, figures.bytes_allocd_since_gc);
    give(total, figures.allocd_bytes_before_gc + figures.bytes_allocd_since_gc);
}

static _Atomic uint64_t time_before_measuring = FOREVER;

void GC_start_performance_measurement(void)
{
    atomic_compare_exchange_strong(&time_before_measuring, &(uint64_t){FOREVER},
                                   finalizing_history().nanoseconds);
}

unsigned long GC_get_full_gc_total_time(void)
{
    const uint64_t total = finalizing_history().nanoseconds;
    return (total - min_size(total, time_before_measuring)) / MILLISECOND;
}

static void add_figure(struct text *line, const char *name, size_t figure)
{
    text_add(line, name);
    text_add_decimal(line, figure);
}

void GC_dump_named(const char *name)
{
    struct text line = TEXT(512);
    text_add(&line, name ? name : "libgc's blocks");
    add_figure(&line, ": collections=", GC_gc_no);
    add_figure(&line, " in_use_bytes=", heap.guests_in_use);
    add_figure(&line, " heap_bytes=", pace_heap_bytes());
    add_figure(&line, " allocated_bytes=", blocks_turnover().allocated);
    report(line.bytes);
}

void GC_dump(void)
{
    GC_dump_named(NULL);
}
