/* What a scan finds. */
#ifndef GLEANER_MARK_CANDIDATE_H
#define GLEANER_MARK_CANDIDATE_H

#include "heap/heap.h"

/* An address inside the heap that some word held. It may be anything but a pointer. */
struct candidate {
    uintptr_t address;
};

typedef void (*candidate_visitor)(struct candidate candidate, void *data);

static inline uintptr_t without_tag(uintptr_t word)
{
    return word & (((uintptr_t)1 << ADDRESS_BITS) - 1);
}

/* How far into a large block an address lies, in whole units; 0 if it lies in none. */
static inline size_t depth_in_large_block(uintptr_t address)
{
    if (!heap_contains(address))
        return 0;
    const struct unit unit = unit_at(address);
    return unit.class == CLASS_LARGE ? (unit_index(address) - unit.first) << UNIT_SHIFT : 0;
}

#endif
