/* The functions that tune and describe glibc's heap give sensible answers. */
#include <malloc.h>

#include "../support/leak.h"

enum { BLOCK_BYTES = 1000, BLOCKS = 64 * KIB, TOTAL_BYTES = BLOCKS * BLOCK_BYTES };

static void *blocks[BLOCKS];

static void allocate_all(void)
{
    for (size_t i = 0; i < BLOCKS; i++) {
        CHECK(blocks[i] = malloc(BLOCK_BYTES));
        memset(blocks[i], 1, BLOCK_BYTES);
    }
}

static void free_all(void)
{
    for (size_t i = 0; i < BLOCKS; i++) {
        free(blocks[i]);
        blocks[i] = NULL;
    }
}

static size_t bytes_in_use(void)
{
    struct mallinfo2 info = mallinfo2();
    CHECK(info.uordblks <= info.arena && info.fordblks <= info.arena);
    return info.uordblks + info.hblkhd;
}

CASE(mallinfo2_follows_the_heap)
{
    size_t before = bytes_in_use();
    allocate_all();
    size_t full = bytes_in_use();
    CHECK(full - before > TOTAL_BYTES - 2 * MIB && full - before < 2 * TOTAL_BYTES);
    void *volatile large = malloc(40 * MIB);
    CHECK(large && bytes_in_use() > full + 38 * MIB);
    free(large);
    free_all();
    CHECK(bytes_in_use() < before + TOTAL_BYTES / 8);
}

CASE(mallopt_accepts_known_parameters)
{
    CHECK(mallopt(M_MMAP_THRESHOLD, MIB) == 1 && mallopt(M_TRIM_THRESHOLD, -1) == 1);
    CHECK(mallopt(M_ARENA_MAX, 1) == 1 && mallopt(M_TOP_PAD, 0) == 1);
    CHECK(mallopt(M_MXFAST, 0) == 1 && mallopt(M_MMAP_MAX, 0) == 1);
    allocate_all();
    free_all();
}

static size_t resident_bytes(void)
{
    char line[256];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file) && fclose(file) == 0 && strchr(line, ' '));
    return strtoul(strchr(line, ' '), NULL, 10) * PAGE;
}

CASE(malloc_trim_returns_memory)
{
    allocate_all();
    char *last = memset(malloc(BLOCK_BYTES), 2, BLOCK_BYTES);
    size_t full = resident_bytes();
    free_all();
    int released = malloc_trim(0);
    CHECK((released == 0 || released == 1) && resident_bytes() < full - TOTAL_BYTES / 2);
    CHECK(is_filled(last, 2, BLOCK_BYTES));
}

CASE(realloc_leaves_untouched_pages_alone)
{
    const size_t size = 256 * MIB, before = resident_bytes();
    char *block = calloc(1, size), *in_the_way = malloc(size);
    CHECK(block && in_the_way);
    for (size_t place = PAGE - 1; place < size; place += 16 * MIB)
        block[place] = block[place + 1] = 5;
    block[size - 1] = 6;
    CHECK(block = realloc(block, 3 * size));
    CHECK(resident_bytes() < before + size / 4);
    for (size_t place = PAGE - 1; place < size; place += 16 * MIB)
        CHECK(is_filled(block + place, 5, 2) && is_filled(block + place + 2, 0, MIB));
    CHECK(block[size - 1] == 6);
    free(in_the_way);
}

CASE(malloc_trim_during_cycles)
{
    parcel_slot slots[PARCELS];
    parcels_fill(slots);
    WHILE_LEAKING {
        malloc_trim(0);
        CHECK(bytes_in_use() > 0);
        usleep(2000);
    }
    parcels_verify(slots);
}
