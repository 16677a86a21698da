/* Size classes: steps of 16 bytes up to 256, then eight steps to each doubling. The C API's
 * kinds of block have classes of their own, two to each doubling. So do the guests'
 * (heap/realms.h), which have no slack; their two common kinds have finer ones. Constant after
 * classes_init. */
#ifndef GLEANER_HEAP_CLASSES_H
#define GLEANER_HEAP_CLASSES_H

#include <stddef.h>
#include <stdint.h>

#include "heap/realms.h"

enum {
    BLOCK_ALIGNMENT = 16,
    BLOCK_SLACK = 8, /* after the usable size, so that a pointer past the end is still inside */
    SMALLEST_SLOT = 32,
    LARGEST_SLOT = 32768,
    LARGEST_SMALL_BLOCK = LARGEST_SLOT - BLOCK_SLACK,

    UNIT_SHIFT = 14, /* spans are made of units */
    UNIT_BYTES = 1 << UNIT_SHIFT,

    CLASS_FREE = 0, /* of a unit that is in no span */
    FIRST_SMALL_CLASS = 1,
    FIRST_LEAF_CLASS = 72,
    CLASSES_PER_KIND = 21,
    FIRST_GUEST_CLASS = FIRST_LEAF_CLASS + 2 * CLASSES_PER_KIND,
    FINE_CLASSES = 44, /* steps of 16 bytes up to 256, then four to each doubling */
    GUEST_CLASSES = SERVES_LIBGC ? 2 * FINE_CLASSES + 2 * CLASSES_PER_KIND : 0,
    CLASS_LARGE = FIRST_GUEST_CLASS + GUEST_CLASSES, /* of a span that is one block */
    CLASS_COUNT,

    RECIPROCAL_SHIFT = 40,
};

struct size_class {
    uint64_t reciprocal; /* divides an offset in the span by slot_bytes; 0 unless small */
    uint32_t slot_bytes;
    uint16_t slots; /* in a span */
    uint8_t units;
    uint8_t kind;
};

extern struct size_class size_classes[CLASS_COUNT];
extern uint8_t class_by_size[LARGEST_SLOT / BLOCK_ALIGNMENT + 1];

void classes_init(void);

/* For a size up to LARGEST_SMALL_BLOCK. Before classes_init it gives CLASS_FREE. */
static inline unsigned class_for(size_t size)
{
    return class_by_size[(size + BLOCK_SLACK + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT];
}

/* The first class from that one on whose slots all have the alignment, which is UNIT_BYTES at most.
 * Spans are aligned to their units, and so slots to any part of their size. */
static inline unsigned class_aligned_from(unsigned first, size_t alignment)
{
    while (size_classes[first].slot_bytes & (alignment - 1))
        first++;
    return first;
}

/* The smallest class whose blocks all have that alignment, a power of two; or CLASS_LARGE. */
unsigned class_for_aligned(size_t size, size_t alignment);

/* For a kind that is not KIND_PLAIN; or CLASS_LARGE. */
unsigned class_for_kind(enum block_kind kind, size_t size);

extern uint8_t fine_rank_by_size[SERVES_LIBGC ? LARGEST_SLOT / BLOCK_ALIGNMENT + 1 : 1];

/* The same for KIND_GUEST_PLAIN or KIND_GUEST_LEAF, and a size up to LARGEST_SLOT. */
static inline unsigned class_for_common_guest(enum block_kind kind, size_t size)
{
    return FIRST_GUEST_CLASS + (kind == KIND_GUEST_LEAF ? FINE_CLASSES : 0U) +
           fine_rank_by_size[(size + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT];
}

static inline size_t slack_of_kind(enum block_kind kind)
{
    return realm_of_kind(kind) == REALM_GUEST ? 0 : BLOCK_SLACK;
}

static inline size_t class_slot_at(const struct size_class *class, size_t offset_in_span)
{
    return offset_in_span * class->reciprocal >> RECIPROCAL_SHIFT;
}

#endif
