/* Memory that has gone back to the kernel, with the collector's tables for it, and is used again.
 */
#include <malloc.h>

#include "../support/leak.h"
#include "../support/system.h"

/* A thread's cache still names slots that it has given back. */
CASE(cycle_after_small_blocks_were_given_back)
{
    enum { BLOCKS = 100000 };
    void **blocks = map_memory(BLOCKS * sizeof *blocks);
    for (size_t i = 0; i < BLOCKS; i++)
        CHECK((blocks[i] = malloc(1000)));
    for (size_t i = 1; i < BLOCKS; i++)
        free(blocks[i]);
    CHECK(munmap(blocks, BLOCKS * sizeof *blocks) == 0);
    malloc_trim(0);
    for (size_t i = 0; i < 3000; i++)
        CHECK(malloc(100000));
    bound_mib = 200;
}

/* The untouched blocks make a cycle slow to begin, and the holders are born meanwhile. */
CASE(holders_fill_a_hole_as_a_cycle_begins)
{
    enum { HOLDERS = 400 };
    static void *volatile untouched[16];
    static parcel_slot *volatile holders[HOLDERS];
    void *room = malloc(512 * MIB);
    for (size_t i = 0; i < COUNT_OF(untouched); i++)
        CHECK((untouched[i] = malloc(256 * MIB)));
    free(room);
    for (size_t i = 0; i < HOLDERS; i++) {
        CHECK((holders[i] = malloc(MIB)));
        parcels_fill(holders[i]);
        leak_bytes(256 * KIB);
    }
    leak();
    for (size_t i = 0; i < HOLDERS; i++)
        parcels_verify(holders[i]);
    bound_mib = 448; /* huge pages make the holders resident */
}

/* ENOMEM is the everyday answer here, and says nothing of a limit. */
CASE(mapping_that_cannot_grow_costs_no_memory)
{
    char *pages = map_memory(2 * PAGE);
    free(memset(malloc(MIB), 1, MIB));
    const size_t kept = mallinfo2().keepcost;
    CHECK(mremap(pages, PAGE, 2 * PAGE, 0) == MAP_FAILED && errno == ENOMEM);
    CHECK(munmap(pages, 2 * PAGE) == 0 && mprotect(pages, PAGE, PROT_READ) == -1 &&
          errno == ENOMEM);
    CHECK(mallinfo2().keepcost >= kept);
}
