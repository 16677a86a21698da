#include "leaks/suspects.h"

#include "heap/marks.h"
#include "heap/tables.h"
#include "leaks/quarantine.h"
#include "mark/checksum.h"
#include "mark/grey.h"
#include "spans/sweep.h"
#include "threads/handshake.h"

static uint32_t *checksums;

void suspects_init(void)
{
    static struct table table;
    if (!checksums)
        checksums = heap_add_side_table(&table, GRANULE_BYTES / sizeof *checksums);
}

void suspects_accuse(void)
{
    ASSERT(threads_are_stopped());
    quarantine_mark();
    sweep_begin(SWEEP_SUSPECTING);
}

static void acquit(uintptr_t block, void *unused)
{
    (void)unused;
    slot_change_flags(block, STATE_SUSPECT, STATE_SUSPICION, 0);
}

void suspects_acquit_all(void)
{
    tables_begin_reading();
    heap_visit_blocks(STATE_SUSPECT, acquit, NULL);
    tables_end_reading();
}

/* Being reached or freed has cleared the suspicion already. */
static void apply_delta_test(uintptr_t block, void *tracer)
{
    uint32_t *kept = &checksums[block_number(block)];
    const uint32_t checksum = (uint32_t)checksum_of(slot_around(block));
    if ((slot_state(block) & STATE_NEWLY) || checksum != *kept)
        tracer_shade(tracer, block);
    *kept = checksum;
}

void suspects_drain(struct tracer *tracer)
{
    for (tracer_step(tracer, SIZE_MAX); grey_take_overflow(); tracer_step(tracer, SIZE_MAX))
        tracer_rescan(tracer, heap_range());
    tracer->marked_bytes = 0;
}

static void count_if_marked(uintptr_t block, void *data)
{
    size_t *bytes = data;
    if (slot_is_marked(block))
        *bytes += range_size(slot_around(block));
}

size_t suspects_test(struct tracer *tracer)
{
    ASSERT(checksums && !sweep_is_pending());
    size_t spared = 0;
    heap_visit_blocks(STATE_SUSPECT, apply_delta_test, tracer);
    suspects_drain(tracer);
    heap_visit_blocks(STATE_SUSPECT, count_if_marked, &spared);
    return spared;
}
