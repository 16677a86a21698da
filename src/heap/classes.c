#include "heap/classes.h"

#include "os/assert.h"

struct size_class size_classes[CLASS_COUNT];
uint8_t class_by_size[LARGEST_SLOT / BLOCK_ALIGNMENT + 1];
uint8_t fine_rank_by_size[SERVES_LIBGC ? LARGEST_SLOT / BLOCK_ALIGNMENT + 1 : 1];

static const uint8_t first_classes[KIND_COUNT] = {
    [KIND_PLAIN] = FIRST_SMALL_CLASS,
    [KIND_LEAF] = FIRST_LEAF_CLASS,
    [KIND_TRACKED] = FIRST_LEAF_CLASS + CLASSES_PER_KIND,
    [KIND_GUEST_PLAIN] = FIRST_GUEST_CLASS,
    [KIND_GUEST_LEAF] = FIRST_GUEST_CLASS + FINE_CLASSES,
    [KIND_GUEST_TYPED] = FIRST_GUEST_CLASS + 2 * FINE_CLASSES,
    [KIND_GUEST_PROCEDURAL] = FIRST_GUEST_CLASS + 2 * FINE_CLASSES + CLASSES_PER_KIND,
};

/* The smallest span of at least 64 KiB that has four slots and wastes at most 1/32. Guests mostly
 * die young, and the few that do not would each keep that much from other classes, so theirs may be
 * a single unit. */
static struct size_class describe(uint32_t slot_bytes, enum block_kind kind)
{
    uint32_t span_bytes = (realm_of_kind(kind) == REALM_GUEST ? 1 : 4) * UNIT_BYTES;
    while (span_bytes / slot_bytes < 4 || span_bytes % slot_bytes > span_bytes / 32)
        span_bytes += UNIT_BYTES;
    return (struct size_class){.reciprocal = ((uint64_t)1 << RECIPROCAL_SHIFT) / slot_bytes + 1,
                               .slot_bytes = slot_bytes,
                               .slots = (uint16_t)(span_bytes / slot_bytes),
                               .units = (uint8_t)(span_bytes / UNIT_BYTES),
                               .kind = (uint8_t)kind};
}

static void describe_coarse_classes(enum block_kind kind)
{
    for (unsigned rank = 0; rank < CLASSES_PER_KIND; rank++)
        size_classes[first_classes[kind] + rank] =
            describe((2 + rank % 2) * BLOCK_ALIGNMENT << rank / 2, kind);
}

static void describe_guest_classes(void)
{
    enum { FINELY_UP_TO = 256, STEPS_PER_DOUBLING = 4 };
    uint32_t slot_bytes = BLOCK_ALIGNMENT, step = BLOCK_ALIGNMENT;
    size_t index = 0;
    for (unsigned rank = 0; rank < FINE_CLASSES; rank++, slot_bytes += step) {
        for (enum block_kind kind = KIND_GUEST_PLAIN; kind <= KIND_GUEST_LEAF; kind++)
            size_classes[first_classes[kind] + rank] = describe(slot_bytes, kind);
        for (; index <= slot_bytes / BLOCK_ALIGNMENT; index++)
            fine_rank_by_size[index] = (uint8_t)rank;
        if (slot_bytes >= FINELY_UP_TO && !(slot_bytes & (slot_bytes - 1)))
            step = slot_bytes / STEPS_PER_DOUBLING;
    }
    ASSERT(index == COUNT_OF(fine_rank_by_size));
    describe_coarse_classes(KIND_GUEST_TYPED);
    describe_coarse_classes(KIND_GUEST_PROCEDURAL);
}

void classes_init(void)
{
    uint32_t slot_bytes = SMALLEST_SLOT, step = BLOCK_ALIGNMENT;
    size_t index = 0;
    for (unsigned class = FIRST_SMALL_CLASS; class < FIRST_LEAF_CLASS; class ++) {
        size_classes[class] = describe(slot_bytes, KIND_PLAIN);
        for (; index <= slot_bytes / BLOCK_ALIGNMENT; index++)
            class_by_size[index] = (uint8_t) class;
        if (slot_bytes == 16 * step)
            step *= 2;
        slot_bytes += step;
    }
    describe_coarse_classes(KIND_LEAF);
    describe_coarse_classes(KIND_TRACKED);
    if (SERVES_LIBGC)
        describe_guest_classes();
}

unsigned class_for_kind(enum block_kind kind, size_t size)
{
    ASSERT(kind != KIND_PLAIN);
    const size_t slack = slack_of_kind(kind);
    if (size > LARGEST_SLOT - slack)
        return CLASS_LARGE;
    unsigned class = first_classes[kind];
    while (size_classes[class].slot_bytes < size + slack)
        class ++;
    return class;
}

unsigned class_for_aligned(size_t size, size_t alignment)
{
    ASSERT(alignment && !(alignment & (alignment - 1)));
    if (size > LARGEST_SMALL_BLOCK || alignment > UNIT_BYTES)
        return CLASS_LARGE;
    return class_aligned_from(class_for(size), alignment);
}
