#include "spans/sweep.h"

#include "heap/marks.h"
#include "heap/tables.h"
#include "spans/large.h"
#include "spans/small.h"

enum { STEP_UNITS = 64 };

static struct {
    _Atomic uint32_t epoch;
    _Atomic enum sweep_kind kind;
    _Atomic enum realm realm;
    atomic_bool pending;
    _Atomic size_t end; /* spans at and after this unit are newer than the marks */
    _Alignas(64) _Atomic size_t cursor, blocks, bytes;
} sweep;

static void (*_Atomic follower)(uintptr_t block);

void sweep_begin(enum sweep_kind kind)
{
    ASSERT(!sweep.pending);
    sweep.kind = kind;
    sweep.realm = heap_realm();
    sweep.epoch++;
    sweep.end = heap.extent >> UNIT_SHIFT;
    sweep.cursor = 0;
    sweep.pending = true;
}

void sweep_begin_white(void)
{
    sweep_begin(SWEEP_WHITE);
}

bool sweep_is_pending(void)
{
    return sweep.pending;
}

/* A sweeper may come after the cycle has ended, and the heap has shrunk. */
static void sweep_units(size_t first, size_t end)
{
    tables_begin_reading();
    end = min_size(end, heap.extent >> UNIT_SHIFT);
    for (size_t index = first; index < end; index++) {
        struct unit unit = heap.units[index];
        if (unit.class == CLASS_FREE || unit.first != index || realm_of_unit(unit) != sweep_realm())
            continue;
        if (unit.class == CLASS_LARGE)
            large_sweep(index);
        else
            small_sweep(unit.class, index);
    }
    tables_end_reading();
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

void sweep_follow(uintptr_t block, void (*visit)(uintptr_t block))
{
    const struct unit unit = unit_at(block);
    follower = visit;
    if (unit.class != CLASS_LARGE)
        heap.spans[unit.first].is_followed = true;
}

void sweep_tell_follower(uintptr_t block)
{
    void (*visit)(uintptr_t) = follower;
    if (visit && sweep_realm() == REALM_MALLOC)
        visit(block);
}

uint32_t sweep_epoch(void)
{
    return sweep.epoch;
}

enum realm sweep_realm(void)
{
    return SERVES_LIBGC ? sweep.realm : REALM_MALLOC;
}

bool sweep_frees_all_white(void)
{
    return sweep.kind == SWEEP_WHITE;
}

bool sweep_condemns(uintptr_t slot)
{
    uint8_t state = slot_state(slot);
    const bool is_white = state && !slot_is_marked(slot);
    if (sweep.kind != SWEEP_SUSPECTING)
        return is_white && (sweep.kind == SWEEP_WHITE || (state & STATE_SUSPECT));

    uint8_t next = state & (uint8_t)~STATE_SUSPICION;
    if (is_white)
        next |= state & STATE_SUSPECT ? STATE_SUSPECT : STATE_SUSPICION;
    if (next != state) /* the program may be freeing it */
        atomic_compare_exchange_strong(&heap.states[granule_index(slot)], &state, next);
    return false;
}

void sweep_count_reclaimed(size_t blocks, size_t bytes)
{
    ASSERT(blocks && bytes >= blocks * GRANULE_BYTES);
    sweep.blocks += blocks;
    sweep.bytes += bytes;
    *heap_in_use_by(sweep_realm()) -= bytes;
}
