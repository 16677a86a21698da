/* Uses after free, which free=defer makes harmless. */
#include "../support/leak.h"

/* The compiler would refuse the bugs if it could see them. */
static void (*const volatile release)(void *) = free;
static void *(*const volatile resize)(void *, size_t) = realloc;

static parcel_slot slots[PARCELS];

static void free_parcels(void)
{
    for (size_t i = 0; i < PARCELS; i++)
        for (struct parcel *link = slots[i]; link; link = link->next)
            release(link);
}

/* Allocates and frees as much as a leak would lose. */
static void churn(size_t size)
{
    for (size_t done = 0; done < LEAK_MIB * MIB; done += size) {
        char *block = malloc(size);
        CHECK(block);
        release(memset(block, 0xee, size));
    }
}

/* The later links of each parcel are reachable only through freed blocks. */
CASE(old_contents_stay)
{
    parcels_fill(slots);
    free_parcels();
    leak();
    parcels_verify(slots);
}

CASE(old_contents_of_large_blocks_stay)
{
    char *block = memset(malloc(4 * MIB), 4, 4 * MIB);
    release(block);
    churn(4 * MIB);
    CHECK(is_filled(block, 4, 4 * MIB));
}

CASE(old_contents_stay_after_realloc)
{
    parcels_fill(slots);
    for (size_t i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(resize(slots[i], 100000), i));
    leak();
    parcels_verify(slots);
}

CASE(late_write_hits_nobody)
{
    static parcel_slot later[PARCELS];
    parcels_fill(slots);
    free_parcels();
    leak();
    parcels_fill(later);
    for (size_t i = 0; i < PARCELS; i++)
        memset(slots[i], 0xdd, sizeof *slots[i]);
    parcels_verify(later);
}

CASE(late_double_free)
{
    static parcel_slot later[PARCELS];
    parcels_fill(slots);
    free_parcels();
    parcels_fill(later);
    leak_bytes(64 * MIB);
    free_parcels();
    leak();
    parcels_verify(later);
}

CASE(freed_memory_is_reused)
{
    churn(sizeof(struct parcel));
}
