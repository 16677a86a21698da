/* Large blocks that are untouched, sealed, or unmapped and mapped again while cycles run. */
#include "../support/leak.h"
#include "../support/system.h"

enum { SYSTEM_CALL_MSEAL = 462 }; /* Linux 6.10 */

static void *volatile reserves[1024];

static void reserve(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        CHECK((reserves[i] = malloc(size)));
}

CASE(untouched_block_beside_a_leak)
{
    reserve(1, 2048 * MIB);
    leak();
}

CASE(many_untouched_blocks_beside_a_leak)
{
    reserve(COUNT_OF(reserves), 500 * KIB);
    leak();
}

CASE(untouched_block_is_freed_before_a_leak)
{
    reserve(1, 1024 * MIB);
    leak_bytes(64 * MIB);
    free(reserves[0]);
    leak();
}

/* Each is found untouched at first, and is filled only two allocations later. */
CASE(blocks_are_filled_late_and_lost)
{
    static char *volatile waiting[3];
    reserve(1, 1024 * MIB);
    for (size_t i = 0; i < LEAK_MIB / 4; i++) {
        CHECK((waiting[i % 3] = malloc(4 * MIB)));
        if (i >= 2)
            memset(waiting[(i - 2) % 3], 0xee, 4 * MIB);
    }
}

CASE(untouched_blocks_are_lost)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){4096 * MIB, 4096 * MIB}) == 0);
    for (int i = 0; i < 128; i++) {
        reserve(1, 64 * MIB);
        CHECK(munmap(map_memory(1024 * MIB), 1024 * MIB) == 0);
    }
}

static void seal(void *start, size_t bytes)
{
    if (raw_syscall(SYSTEM_CALL_MSEAL, (long)start, (long)bytes, 0, 0) != 0)
        skip("the kernel has no mseal");
}

static void renew_parcels(parcel_slot *slots, size_t count, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        CHECK(i < count || parcel_intact(slots[i % count], i - count));
        slots[i % count] = parcel_new(i);
    }
}

/* mprotect then fails for a whole run of pages, not only for this one. */
CASE(sealed_page)
{
    enum { SLOTS = 20000 };
    CHECK((reserves[0] = aligned_alloc(PAGE, PAGE)));
    seal(reserves[0], PAGE);
    renew_parcels(calloc(SLOTS, sizeof(parcel_slot)), SLOTS, 0, LEAK_MIB * MIB / 256);
}

CASE(pages_are_sealed_during_cycles)
{
    enum {
        PAGES = 64,
        SLOTS = PAGES * PAGE / sizeof(parcel_slot),
        STEP = LEAK_MIB * MIB / 256 / 32
    };
    char *table = aligned_alloc(PAGE, PAGES * PAGE);
    for (size_t round = 0; round < PAGES / 2; round++) {
        renew_parcels((parcel_slot *)table, SLOTS, round * STEP, (round + 1) * STEP);
        seal(table + 2 * round * PAGE, PAGE);
    }
}

/* The pointers at both ends of a block that takes the place of one which was unmapped. */
static void renew_huge_block(void)
{
    enum { BYTES = 40 * MIB, LAST = BYTES / sizeof(parcel_slot) - 1 };
    parcel_slot *block = calloc(1, BYTES);
    CHECK(block && !block[0] && !block[LAST]);
    block[0] = parcel_new(1);
    block[LAST] = parcel_new(2);
    scrub_stack();
    leak_bytes(64 * KIB);
    CHECK(parcel_intact(block[0], 1) && parcel_intact(block[LAST], 2));
    free((void *)block);
}

CASE(huge_blocks_come_and_go)
{
    REPEAT_WHILE_LEAKING(renew_huge_block);
}

/* An address that was freed is a likely place for a mapping, if a program wants to choose one. */
CASE(mapping_where_a_block_was)
{
    char *block = malloc(64 * MIB);
    CHECK(block && (reserves[0] = malloc(16 * MIB)));
    const uintptr_t middle = ((uintptr_t)block + 4 * MIB) / PAGE * PAGE;
    free(block);
    parcel_slot *slots = mmap((void *)middle, MIB, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    CHECK(slots == (void *)middle);
    parcels_survive_in(slots);
}
