/* The size classes, for every size, alignment and offset. */
#include <string.h>

#include "../support/tap.h"

#include "containers/arena.h"
#include "heap/classes.h"

static size_t span_bytes(const struct size_class *class)
{
    return (size_t) class->units * UNIT_BYTES;
}

static bool fits(unsigned class, size_t size, size_t alignment)
{
    const size_t slot_bytes = size_classes[class].slot_bytes;
    return size + BLOCK_SLACK <= slot_bytes && slot_bytes % alignment == 0;
}

static unsigned first_that_fits(size_t size, size_t alignment)
{
    unsigned class = FIRST_SMALL_CLASS;
    while (class < FIRST_LEAF_CLASS && !fits(class, size, alignment))
        class ++;
    return alignment > UNIT_BYTES || class == FIRST_LEAF_CLASS ? CLASS_LARGE : class;
}

static void steps_are_small(void)
{
    CHECK_EQUAL(size_classes[FIRST_SMALL_CLASS].slot_bytes, SMALLEST_SLOT);
    CHECK_EQUAL(size_classes[FIRST_LEAF_CLASS - 1].slot_bytes, LARGEST_SLOT);
    for (unsigned class = FIRST_SMALL_CLASS + 1; class < FIRST_LEAF_CLASS; class ++) {
        const size_t below = size_classes[class - 1].slot_bytes;
        const size_t step = size_classes[class].slot_bytes - below;
        CHECK(step > 0 && step % BLOCK_ALIGNMENT == 0);
        CHECK(step == BLOCK_ALIGNMENT || step <= below / 8);
    }
}

static void spans_are_full(void)
{
    for (unsigned index = FIRST_SMALL_CLASS; index < CLASS_LARGE; index++) {
        const struct size_class *class = &size_classes[index];
        CHECK_EQUAL(class->slots, span_bytes(class) / class->slot_bytes);
        CHECK(class->slots >= 4 && span_bytes(class) % class->slot_bytes <= span_bytes(class) / 32);
    }
}

static void sizes_get_the_tightest_class(void)
{
    for (size_t size = 0; size <= LARGEST_SMALL_BLOCK; size++)
        CHECK_EQUAL(class_for(size), first_that_fits(size, BLOCK_ALIGNMENT));
}

static void alignments_get_the_tightest_class(void)
{
    for (size_t alignment = 1; alignment <= 4 * (size_t)UNIT_BYTES; alignment *= 2)
        for (size_t size = 0; size <= LARGEST_SLOT; size++)
            CHECK_EQUAL(class_for_aligned(size, alignment), first_that_fits(size, alignment));
    CHECK_EQUAL(class_for_aligned(SIZE_MAX, 1), CLASS_LARGE);
}

static void kinds_have_their_own(void)
{
    for (enum block_kind kind = KIND_LEAF; kind <= KIND_TRACKED; kind++) {
        for (size_t size = 0; size <= LARGEST_SMALL_BLOCK; size++) {
            const unsigned class = class_for_kind(kind, size);
            CHECK(size_classes[class].kind == kind && fits(class, size, BLOCK_ALIGNMENT));
            CHECK(size_classes[class].slot_bytes <= (size + BLOCK_SLACK) * 3 / 2 + SMALLEST_SLOT);
        }
        CHECK_EQUAL(class_for_kind(kind, LARGEST_SMALL_BLOCK + 1), CLASS_LARGE);
    }
}

static void reciprocals_divide_exactly(void)
{
    for (unsigned index = FIRST_SMALL_CLASS; index < CLASS_LARGE; index++) {
        const struct size_class *class = &size_classes[index];
        for (size_t offset = 0; offset < span_bytes(class); offset++)
            CHECK_EQUAL(class_slot_at(class, offset), offset / class->slot_bytes);
    }
    CHECK_EQUAL(class_slot_at(&size_classes[CLASS_LARGE], (size_t)1 << 37), 0);
}

/* It is a root, and so would hide a leak in the rare run whose heap lay there. */
static void table_points_into_no_heap(void)
{
    enum { PLACES = 100 };
    static struct table heaps[PLACES];
    for (size_t i = 0; i < PLACES; i++) {
        arena_init();
        const struct range heap =
            range_at((uintptr_t)table_place_as_heap(&heaps[i]), HEAP_CAPACITY);
        for (size_t offset = 0; offset + sizeof(uintptr_t) <= sizeof size_classes; offset++) {
            uintptr_t word;
            memcpy(&word, (const char *)size_classes + offset, sizeof word);
            CHECK(!range_contains(heap, word));
        }
    }
}

int main(void)
{
    classes_init();
    test(steps_are_small, "the classes rise by 16 bytes or an eighth at most");
    test(spans_are_full, "a span has four slots or more, and wastes 1/32 at most");
    test(sizes_get_the_tightest_class, "each size gets the smallest class that leaves it slack");
    test(alignments_get_the_tightest_class, "so does each size with each alignment");
    test(reciprocals_divide_exactly, "the reciprocal gives the slot of every offset");
    test(kinds_have_their_own, "leaf and tracked blocks have classes of their own");
    test(table_points_into_no_heap, "no word of the table can be a heap address");
    return tests_done();
}
