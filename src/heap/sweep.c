#include "heap/sweep.h"

#include "heap/large.h"
#include "heap/spans.h"

enum { STEP_UNITS = 64 };

static struct {
    _Atomic uint32_t epoch;
    atomic_bool pending;
    size_t end; /* spans at and after this unit are newer than the marks */
    _Alignas(64) _Atomic size_t cursor, blocks, bytes;
} sweep;

void sweep_begin(void)
{
    sweep.epoch++;
    sweep.cursor = 0;
    sweep.end = heap.extent >> UNIT_SHIFT;
    sweep.pending = true;
}

bool sweep_is_pending(void)
{
    return sweep.pending;
}

static void sweep_units(size_t first, size_t end)
{
    for (size_t index = first; index < end; index++) {
        struct unit unit = heap.units[index];
        if (unit.class == CLASS_FREE || unit.first != index)
            continue;
        if (unit.class == CLASS_LARGE)
            large_sweep(index);
        else
            spans_sweep(unit.class, index);
    }
}

bool sweep_step(void)
{
    if (sweep.cursor >= sweep.end)
        return false;
    size_t first = atomic_fetch_add(&sweep.cursor, STEP_UNITS);
    sweep_units(first, min_size(first + STEP_UNITS, sweep.end));
    return true;
}

void sweep_finish(void)
{
    if (!sweep.pending)
        return;
    while (sweep_step())
        continue;
    /* A thread that claimed a step may be slow, or may have stayed behind in a parent process. */
    sweep_units(0, sweep.end);
    sweep.pending = false;
}

struct reclaimed sweep_reclaimed(void)
{
    return (struct reclaimed){sweep.blocks, sweep.bytes};
}

uint32_t sweep_epoch(void)
{
    return sweep.epoch;
}

void sweep_count_reclaimed(size_t blocks, size_t bytes)
{
    sweep.blocks += blocks;
    sweep.bytes += bytes;
    heap.in_use -= bytes;
}
