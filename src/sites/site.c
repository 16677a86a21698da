#include "sites/site.h"

#include "glibc/descriptors.h"
#include "os/assert.h"

enum { INDEX_ENTRIES = 1 << SITE_INDEX_BITS, SHARED_SITE = 0 };

/* Half of the index stays empty, so every search ends. */
_Static_assert(INDEX_ENTRIES == 2 * MOST_SITES, "the index has room to spare");

struct sites sites;

static _Atomic size_t count = SHARED_SITE + 1;
static uintptr_t main_thread_pointer;

bool sites_init(void)
{
    static struct table keys, table;
    if (sites.keys)
        return true;
    table.capacity = INDEX_ENTRIES * sizeof *sites.index + MOST_SITES * sizeof *sites.all;
    if (!table_grow(&table, table.capacity))
        return false;
    sites.index = table.base;
    sites.all = (struct site *)(sites.index + INDEX_ENTRIES);
    sites.keys = heap_add_side_table(&keys, GRANULE_BYTES / sizeof *sites.keys);
    main_thread_pointer = cpu_thread_pointer();
    return true;
}

size_t sites_count(void)
{
    return count;
}

static site_number take_number(size_t limit)
{
    size_t number = count;
    while (number < limit && !atomic_compare_exchange_weak(&count, &number, number + 1))
        continue;
    return number < limit ? (site_number)number : SHARED_SITE;
}

/* Every other thread's descriptor lies at the base of its stack. */
static uint16_t height_above_base(uint16_t height)
{
    const bool is_main = cpu_thread_pointer() == main_thread_pointer;
    return height && is_main ? (uint16_t)(height + (uintptr_t)libc_stack_end - main_thread_pointer)
                             : height;
}

/* Returns SHARED_SITE if it is new and `limit` numbers have gone. Of two threads that make the same
 * site at once, one wastes its number. */
static site_number intern(uintptr_t caller, uint16_t height, unsigned class, size_t limit)
{
    const uint64_t signature = site_signature(caller, height, class);
    site_number made = SHARED_SITE;
    for (size_t place = site_home(signature);; place = (place + 1) % INDEX_ENTRIES) {
        uint64_t entry = sites.index[place];
        if (!entry) {
            made = made ? made : take_number(limit);
            if (!made)
                return SHARED_SITE;
            struct site *site = &sites.all[made];
            *site = (struct site){
                .caller = caller, .height = height_above_base(height), .class = (uint16_t) class};
            site->is_listed = site->height && sites.is_listed && sites.is_listed(site);
            const uint64_t own = signature >> ENTRY_NUMBER_BITS << ENTRY_NUMBER_BITS | made;
            if (atomic_compare_exchange_strong(&sites.index[place], &entry, own))
                return made;
        }
        if (site_entry_matches(entry, signature))
            return (site_number)entry;
    }
}

site_number site_find(struct origin origin, unsigned class)
{
    ASSERT(sites.keys && class >= FIRST_SMALL_CLASS && class < CLASS_COUNT);
    const site_number exact =
        intern(origin.caller, site_height(origin), class, (size_t)MOST_SITES / 4 * 3);
    return exact ? exact : intern(origin.caller, 0, class, MOST_SITES);
}

/* The program has no pointer to them, and so leaves their keys alone. */
void sites_condemn(struct row row, uint64_t blocks)
{
    uint16_t *keys = (uint16_t *)&sites.keys[row.first];
    if (blocks == UINT64_MAX)
        for (size_t i = 0; i < WORD_BITS; i++)
            keys[i] |= KEY_CONDEMNED;
    else
        for (; blocks; blocks &= blocks - 1)
            keys[lowest_bit(blocks)] |= KEY_CONDEMNED;
}

bool site_note_missing(uintptr_t slot)
{
    if (!sites.keys || !(block_key(slot) & KEY_CONDEMNED))
        return false;
    sites.all[site_of(slot)].was_missed = true;
    return true;
}
