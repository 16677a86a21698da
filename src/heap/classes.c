#include "heap/classes.h"

#include "os/assert.h"

struct size_class size_classes[CLASS_COUNT];
uint8_t class_by_size[LARGEST_SLOT / BLOCK_ALIGNMENT + 1];

/* The smallest span of at least 64 KiB that has four slots and wastes at most 1/32. */
static struct size_class describe(uint32_t slot_bytes, enum block_kind kind)
{
    uint32_t span_bytes = 4 * UNIT_BYTES;
    while (span_bytes / slot_bytes < 4 || span_bytes % slot_bytes > span_bytes / 32)
        span_bytes += UNIT_BYTES;
    return (struct size_class){.reciprocal = ((uint64_t)1 << RECIPROCAL_SHIFT) / slot_bytes + 1,
                               .slot_bytes = slot_bytes,
                               .slots = (uint16_t)(span_bytes / slot_bytes),
                               .units = (uint8_t)(span_bytes / UNIT_BYTES),
                               .kind = (uint8_t)kind};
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
    for (unsigned i = 0; i < 2 * CLASSES_PER_KIND; i++) {
        const unsigned rank = i % CLASSES_PER_KIND;
        size_classes[FIRST_LEAF_CLASS + i] = describe((2 + rank % 2) * BLOCK_ALIGNMENT << rank / 2,
                                                      i == rank ? KIND_LEAF : KIND_TRACKED);
    }
}

unsigned class_for_kind(enum block_kind kind, size_t size)
{
    ASSERT(kind != KIND_PLAIN);
    if (size > LARGEST_SMALL_BLOCK)
        return CLASS_LARGE;
    unsigned class = FIRST_LEAF_CLASS + (kind == KIND_TRACKED ? CLASSES_PER_KIND : 0);
    while (size_classes[class].slot_bytes < size + BLOCK_SLACK)
        class ++;
    return class;
}

unsigned class_for_aligned(size_t size, size_t alignment)
{
    ASSERT(alignment && !(alignment & (alignment - 1)));
    if (size > LARGEST_SMALL_BLOCK || alignment > UNIT_BYTES)
        return CLASS_LARGE;
    unsigned class = class_for(size);
    while (size_classes[class].slot_bytes & (alignment - 1))
        class ++;
    return class;
}
