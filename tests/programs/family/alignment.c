/* The functions that align, with glibc's treatment of odd arguments. */
#include <malloc.h>

#include "../support/leak.h"

static void use_and_free(char *block, size_t alignment, size_t size)
{
    CHECK(block && (uintptr_t)block % alignment == 0 && malloc_usable_size(block) >= size);
    CHECK(block = realloc(memset(block, 5, size), size + 100));
    CHECK(is_filled(block, 5, size));
    free(block);
}

CASE(every_power_of_two)
{
    for (size_t alignment = sizeof(void *); alignment <= 16 * MIB; alignment *= 2) {
        const size_t sizes[] = {0, 1, alignment - 1, alignment, alignment + 1, 100000};
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            void *blocks[] = {NULL, aligned_alloc(alignment, sizes[i]),
                              memalign(alignment, sizes[i])};
            CHECK(posix_memalign(&blocks[0], alignment, sizes[i]) == 0);
            for (size_t k = 0; k < COUNT_OF(blocks); k++)
                use_and_free(blocks[k], alignment, sizes[i]);
        }
    }
}

CASE(pages)
{
    for (size_t size = 1; size < MIB; size = size * 3 + 1) {
        use_and_free(valloc(size), PAGE, size);
        use_and_free(pvalloc(size), PAGE, (size + PAGE - 1) & -PAGE);
    }
}

CASE(posix_memalign_rejects_bad_alignments)
{
    const size_t alignments[] = {0, 1, 4, 12, 24, PAGE + 8, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(alignments); i++) {
        void *block = &block;
        CHECK(posix_memalign(&block, alignments[i], 8) == EINVAL && block == &block);
    }
}

CASE(memalign_rounds_alignments_up)
{
    static const struct {
        size_t given, used;
    } alignments[] = {{0, 16}, {1, 16}, {3, 16}, {24, 32}, {100, 128}, {PAGE + 1, 2 * PAGE}};
    for (size_t i = 0; i < COUNT_OF(alignments); i++)
        use_and_free(memalign(alignments[i].given, 40), alignments[i].used, 40);
    volatile size_t unroundable = SIZE_MAX / 2 + 2;
    CHECK(memalign(unroundable, 1) == NULL && errno == EINVAL);
}

CASE(aligned_blocks_are_kept_and_reclaimed)
{
    parcel_slot *kept[PARCELS];
    for (size_t i = 0; i < PARCELS; i++) {
        CHECK(kept[i] = memalign((size_t)32 << i % 16, sizeof(parcel_slot)));
        *kept[i] = parcel_new(i);
    }
    for (size_t done = 0, i = 0; done < LEAK_MIB * MIB; done += 2 * PAGE, i++) {
        char *block = memalign((size_t)32 << i % 10, 2 * PAGE);
        CHECK(block);
        memset(block, 0xee, 2 * PAGE);
    }
    for (size_t i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(*kept[i], i));
}
