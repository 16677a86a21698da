/* What a cycle for the guests knows of an address. For a reader (heap/tables.h). */
#ifndef GLEANER_GC_COLOURS_H
#define GLEANER_GC_COLOURS_H

#include "heap/marks.h"
#include "mark/tracer.h"

/* The start of the guest around any address at all; or 0. */
static inline uintptr_t guest_around(uintptr_t address)
{
    if (!heap_contains(address))
        return 0;
    const struct unit unit = unit_at(address);
    const uintptr_t start = slot_start(unit, address);
    return realm_of_unit(unit) == REALM_GUEST && slot_state(start) ? start : 0;
}

/* Whether it lies in a guest that is white, or in a part of the heap that has been freed. */
static inline bool is_dying(uintptr_t address)
{
    if (!heap_contains(address))
        return false;
    const struct unit unit = unit_at(address);
    const uintptr_t start = slot_start(unit, address);
    return !slot_state(start) || (realm_of_unit(unit) == REALM_GUEST && !slot_is_marked(start));
}

static inline void shade_word(struct tracer *tracer, uintptr_t word)
{
    if (heap_contains(word))
        tracer_shade(tracer, word);
}

#endif
