#include "gc/procedures.h"

#include "gc/colours.h"
#include "gc/host.h"
#include "gc/layouts.h"
#include "gc/settings.h"
#include "os/report.h"
#include "threads/handshake.h"

/* An entry is a guest's address, perhaps with this. */
enum { ENTRY_IGNORES_SELF = 1 };

#define PENDING_CAPACITY (4 * GIB)

/* The host marks this much between two procedures before it hands back, so that a chain of
 * procedural guests takes one errand and not one for each. */
#define STEP_BYTES (16 * KIB)

/* With the world stopped, the marker and the host take turns with these and with the marker's
 * tracer. */
static struct {
    struct table table;
    size_t count;
    atomic_bool is_open;
} pending;

static THREAD_LOCAL const struct layout_reading *current; /* while the program's code runs */

static void add_pending(uintptr_t entry)
{
    ASSERT(threads_are_stopped());
    if (!table_reserve(&pending.table, (pending.count + 1) * sizeof entry, PENDING_CAPACITY))
        report_fatal("there is no memory for the blocks that have mark procedures");
    ((uintptr_t *)pending.table.base)[pending.count++] = entry;
}

/* The verifier's marks are its own, and it does without procedures. */
static void read_for_tracer(struct tracer *tracer, struct range block, struct range part)
{
    if (kind_at(block.start) == KIND_GUEST_TYPED)
        layout_read(&(struct layout_reading){.tracer = tracer}, block, part);
    else if (pending.is_open && part.start == block.start && tracer->marks == marks.bits)
        add_pending(block.start);
}

void procedures_init(void)
{
    tracer_leave_layouts_to(read_for_tracer);
}

static void read_whole(struct tracer *tracer, uintptr_t entry)
{
    const struct range block = slot_around(entry);
    const struct layout_reading reading = {
        .tracer = tracer,
        .ignored = entry & ENTRY_IGNORES_SELF ? block : (struct range){0},
        .may_run_procedures = kind_at(block.start) == KIND_GUEST_PROCEDURAL};
    current = &reading;
    layout_read(&reading, block, block);
    current = NULL;
}

static void run_pending(void *tracer)
{
    do
        while (pending.count)
            read_whole(tracer, ((uintptr_t *)pending.table.base)[--pending.count]);
    while (!tracer_step(tracer, STEP_BYTES) && pending.count);
}

bool procedures_run_pending(struct tracer *tracer)
{
    if (!pending.count)
        return false;
    host_run(run_pending, tracer);
    return true;
}

static void push_other_roots(void *tracer)
{
    const struct layout_reading reading = {.tracer = tracer};
    current = &reading;
    GC_push_other_roots();
    current = NULL;
}

static void add_marked_guests(struct range span)
{
    for (struct range block = slot_around(span.start);
         block.end <= span.end && !range_is_empty(block);
         block = range_at(block.end, range_size(block)))
        if (slot_state(block.start) && slot_is_marked(block.start))
            add_pending(block.start);
}

void procedures_run_all(struct tracer *tracer)
{
    ASSERT(threads_are_stopped());
    pending.count = 0;
    pending.is_open = true;
    for (size_t index = 0; layouts_include_procedural() && index < heap.extent >> UNIT_SHIFT;
         index++) {
        const struct unit unit = unit_numbered(index);
        if (unit.first == index && kind_of_unit(unit) == KIND_GUEST_PROCEDURAL)
            add_marked_guests(unit_range(index, heap.spans[index].units));
    }
    if (GC_push_other_roots && GC_push_other_roots != settings_push_nothing)
        host_run(push_other_roots, tracer);
    procedures_run_pending(tracer);
}

void procedures_end_pause(void)
{
    pending.is_open = false;
}

void procedures_shade_contents(struct tracer *tracer, uintptr_t block, bool ignores_self)
{
    const uintptr_t entry = block | (ignores_self ? ENTRY_IGNORES_SELF : 0);
    if (kind_at(block) == KIND_GUEST_PROCEDURAL)
        add_pending(entry);
    else
        read_whole(tracer, entry);
}

static const struct layout_reading *reading_for(const char *caller)
{
    if (LIKELY(current))
        return current;
    struct text what = TEXT(128);
    text_add(&what, caller);
    text_add(&what, ", outside a mark procedure or GC_push_other_roots,");
    gc_refuse(what.bytes);
}

void procedures_shade(const char *caller, uintptr_t word)
{
    const struct layout_reading *reading = reading_for(caller);
    if (!range_contains(reading->ignored, word))
        shade_word(reading->tracer, word);
}

void procedures_scan(const char *caller, struct range range)
{
    tracer_scan_root(reading_for(caller)->tracer, range);
}
