#include "heap/sightings.h"

#include "base/hash.h"
#include "heap/heap.h"
#include "heap/tables.h"

/* Few words point past the end of the heap, so a small table of hashes stands for all that. */
enum { HASHED_BITS = 1 << 18 };

atomic_bool sightings_are_wanted;
static bitmap_word *inside, *beyond; /* a bit for each granule, and for each hash of one */

bool sightings_init(void)
{
    static struct table granules, hashes = {.capacity = HASHED_BITS / 8};
    inside = heap_add_side_table(&granules, BIT_PER(GRANULE_BYTES));
    beyond = table_place(&hashes);
    return table_grow(&hashes, hashes.capacity);
}

void sightings_begin_round(void)
{
    tables_clear_granule_bits(inside);
    bitmap_clear_words(beyond, HASHED_BITS / WORD_BITS);
    sightings_are_wanted = true;
}

void sightings_want(bool are_wanted)
{
    sightings_are_wanted = are_wanted;
}

static size_t hash_of(uintptr_t address)
{
    return hash_word(0, granule_index(address)) % HASHED_BITS;
}

/* A bare unit needs no note: what is put there in this round is born black. */
void sightings_add(uintptr_t address)
{
    if (heap_contains(address)) {
        const struct unit unit = unit_at(address);
        if (unit.class != CLASS_FREE || unit.first != UNIT_IS_BARE)
            bitmap_claim(inside, granule_index(address));
    } else if (heap_offset(address) < HEAP_CAPACITY) {
        bitmap_claim(beyond, hash_of(address));
    }
}

bool sightings_include(uintptr_t address)
{
    return bitmap_get(inside, granule_index(address)) || bitmap_get(beyond, hash_of(address));
}
