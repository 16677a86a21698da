#include "collector/guest.h"

#include "heap/marks.h"
#include "heap/tables.h"

static const struct guest *_Atomic present;

const struct guest *guest_present(void)
{
    return SERVES_LIBGC ? present : NULL;
}

void guest_admit(const struct guest *guest)
{
    present = guest;
}

/* A span that is made later sees to itself (marks_note_span). One that changes hands meanwhile is
 * marked and then scanned like any other, to the end of its last block, which can only keep too
 * much. */
void guest_blacken_all(struct tracer *tracer)
{
    ASSERT(tables_are_being_scanned() && heap_realm() == REALM_MALLOC);
    for (size_t index = 0; guest_present() && index < heap.extent >> UNIT_SHIFT; index++) {
        const struct unit unit = unit_numbered(index);
        if (unit.class == CLASS_FREE || unit.first != index || realm_of_unit(unit) != REALM_GUEST)
            continue;
        const struct range span =
            range_intersect(unit_range(index, heap.spans[index].units), heap_range());
        if (range_is_empty(span))
            continue;
        marks_blacken_span(span);
        const struct range whole = {span.start, max_size(span.end, slot_around(span.end - 1).end)};
        marks_blacken_pages(range_intersect(whole, heap_range()));
        if (tracer)
            tracer_rescan(tracer, range_intersect(range_pages(whole), heap_range()));
    }
}
