#include "heap/classes.h"

struct size_class size_classes[CLASS_COUNT];
uint8_t class_by_size[LARGEST_SLOT / BLOCK_ALIGNMENT + 1];

/* The smallest span of at least 64 KiB that has four slots and wastes at most 1/32. */
static struct size_class describe(uint32_t slot_bytes)
{
    uint32_t span_bytes = 4 * UNIT_BYTES;
    while (span_bytes / slot_bytes < 4 || span_bytes % slot_bytes > span_bytes / 32)
        span_bytes += UNIT_BYTES;
    return (struct size_class){.reciprocal = ((uint64_t)1 << RECIPROCAL_SHIFT) / slot_bytes + 1,
                               .slot_bytes = slot_bytes,
                               .slots = (uint16_t)(span_bytes / slot_bytes),
                               .units = (uint16_t)(span_bytes / UNIT_BYTES)};
}

void classes_init(void)
{
    uint32_t slot_bytes = SMALLEST_SLOT, step = BLOCK_ALIGNMENT;
    size_t index = 0;
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++) {
        size_classes[class] = describe(slot_bytes);
        for (; index <= slot_bytes / BLOCK_ALIGNMENT; index++)
            class_by_size[index] = (uint8_t) class;
        if (slot_bytes == 16 * step)
            step *= 2;
        slot_bytes += step;
    }
}

unsigned class_for_aligned(size_t size, size_t alignment)
{
    if (size > LARGEST_SMALL_BLOCK || alignment > UNIT_BYTES)
        return CLASS_LARGE;
    unsigned class = class_for(size);
    while (size_classes[class].slot_bytes & (alignment - 1))
        class ++;
    return class;
}
