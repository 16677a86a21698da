/* A site is a cheap stand-in for a stack: malloc's return address, the height of the stack, and the
 * size class. It takes no unwinding, and mostly sees through wrappers such as xmalloc.
 *
 * Sites are numbered as they first turn up, and each block has its site's number in a side table.
 * Any thread or signal handler may call these; none takes a lock. */
#ifndef GLEANER_SITES_SITE_H
#define GLEANER_SITES_SITE_H

#include "arch/cpu.h"
#include "base/compiler.h"
#include "base/hash.h"
#include "heap/heap.h"

/* The last quarter is for sites without a height, which recursion cannot use up. When those too
 * have gone, all further places share the first site. */
enum { SITE_BITS = 14, MOST_SITES = 1 << SITE_BITS };
typedef uint16_t site_number;

/* Where the program called from. */
struct origin {
    uintptr_t caller;
    uintptr_t frame; /* its stack pointer at the call */
};

struct site {
    uintptr_t caller;
    uint16_t height; /* above the thread's base, modulo 64 KiB; 0 if it was left out */
    uint16_t class;
    atomic_bool was_missed; /* the program has freed a block of it that had been reclaimed */
    bool is_listed;         /* by sites.is_listed, when it was made */
};

/* A key is a site's number and these flags. It stays until its slot is used again. */
enum { KEY_SAMPLED = 1 << SITE_BITS, KEY_CONDEMNED = KEY_SAMPLED << 1 };

/* An entry of the index is a signature, with the site's number for its low bits. */
enum { SITE_INDEX_BITS = SITE_BITS + 1, ENTRY_NUMBER_BITS = 16 };

struct sites {
    _Atomic uint16_t *keys; /* one for each granule; NULL unless sites are kept */
    _Atomic uint64_t *index;
    struct site *all;

    /* NULL, or set at start-up. It is asked about each new site that has a height, on the thread
     * that is allocating, before any block has the site's number. It may take no lock. */
    bool (*is_listed)(const struct site *site);
};

extern struct sites sites;

/* For start-up, if they are to be kept, once or more. Returns false when there is no memory. */
bool sites_init(void);

/* All numbers are below this. */
size_t sites_count(void);

/* Finds the site, or makes it. */
site_number site_find(struct origin origin, unsigned class);

static inline uint16_t site_height(struct origin origin)
{
    return (uint16_t)(cpu_thread_pointer() - origin.frame);
}

static inline uint64_t site_signature(uintptr_t caller, uint16_t height, unsigned class)
{
    return (caller ^ (uint64_t)height << 48 ^ (uint64_t) class << 40) * HASH_MULTIPLIER;
}

static inline size_t site_home(uint64_t signature)
{
    return signature >> (WORD_BITS - SITE_INDEX_BITS);
}

static inline bool site_entry_matches(uint64_t entry, uint64_t signature)
{
    return (entry ^ signature) >> ENTRY_NUMBER_BITS == 0;
}

/* Relaxed: the marker reads a key only once a pause has found the block white. */
static inline uint16_t block_key(uintptr_t block)
{
    return atomic_load_explicit(&sites.keys[granule_index(block)], memory_order_relaxed);
}

/* A new block gets its key while its maker has it in hand or in its cache, so no pause finds it
 * white with that of the slot's last block. */
static inline void block_set_key(uintptr_t block, uint16_t key)
{
    atomic_store_explicit(&sites.keys[granule_index(block)], key, memory_order_relaxed);
}

static inline site_number site_in_granule(size_t granule)
{
    return atomic_load_explicit(&sites.keys[granule], memory_order_relaxed) % MOST_SITES;
}

static inline site_number site_of(uintptr_t block)
{
    return site_in_granule(granule_index(block));
}

/* For the marker: notes that these blocks are about to be reclaimed. */
void sites_condemn(struct row row, uint64_t blocks);

/* The same in a few instructions. It fails if the site is new, or is not at its home in the index.
 */
static inline bool site_try_finding(struct origin origin, unsigned class, site_number *number)
{
    const uint64_t signature = site_signature(origin.caller, site_height(origin), class);
    const uint64_t entry =
        atomic_load_explicit(&sites.index[site_home(signature)], memory_order_relaxed);
    *number = (site_number)entry;
    return LIKELY(site_entry_matches(entry, signature));
}

/* For the start of a free slot that the program is freeing. Returns whether its last block is known
 * to have been reclaimed, and then holds that against the site. */
bool site_note_missing(uintptr_t slot);

#endif
