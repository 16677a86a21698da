/* What leak mode knows of each block. An entry is written by the thread that allocates the block,
 * and by those that free its holders; nothing locks it. */
#ifndef GLEANER_LEAKS_LEDGER_H
#define GLEANER_LEAKS_LEDGER_H

#include "heap/heap.h"
#include "sites/depot.h"

/* A process is of the generation after the one that forked it. */
typedef uint8_t generation;

struct entry {
    stack_id stack;
    union {
        stack_id lost_at; /* the last free of a block that pointed here, if any: it is purple */
        stack_id freed_at;
    };
    uint32_t spare; /* the usable bytes that were not asked for */
    generation made_in, purple_in;
    bool is_kept; /* never a leak, and so a root */
    uint8_t stage;
};

/* A freed block has its class added, which tells its entry from one that an earlier span left. */
enum { STAGE_BARE, STAGE_GUARDED, STAGE_FREED };
_Static_assert(STAGE_FREED + CLASS_COUNT <= UINT8_MAX, "a stage is a byte");

struct ledger {
    struct entry *entries; /* all zero unless leaks=1 */
    generation generation;
    generation first_reported; /* blocks of earlier generations are kept */
    uint64_t identities[UINT8_MAX + 1];
};

extern struct ledger ledger;

void ledger_init(void);

/* In a new child. The threads that stayed behind may have held any inherited block. */
void ledger_begin_generation(bool threads_stayed_behind);

static inline struct entry *entry_of(uintptr_t block)
{
    return &ledger.entries[block_number(block)];
}

/* The slot that an address in the heap stands for, or 0. With leaks=1 no block ends in its slot's
 * slack, so a pointer to there is one to the next block, as an array that is numbered from 1. */
static inline uintptr_t slot_meant_by(uintptr_t address)
{
    address += BLOCK_SLACK;
    return heap_contains(address) && unit_at(address).class != CLASS_FREE
               ? slot_start(unit_at(address), address)
               : 0;
}

/* A block with its look-ups done, for the paths that every malloc and free take. */
struct booking {
    struct range slot;
    struct entry *entry;
    unsigned class;
};

static inline struct booking booking_of(uintptr_t block)
{
    const struct unit unit = unit_at(block);
    const size_t bytes = unit.class == CLASS_LARGE
                             ? (size_t)heap.spans[unit.first].units << UNIT_SHIFT
                             : size_classes[unit.class].slot_bytes;
    return (struct booking){range_at(block, bytes), &ledger.entries[block_number_in(unit, block)],
                            unit.class};
}

static inline size_t booked_size(const struct booking *booking)
{
    const size_t usable = max_size(range_size(booking->slot), BLOCK_SLACK) - BLOCK_SLACK;
    return usable - min_size(usable, booking->entry->spare);
}

static inline size_t requested_size(uintptr_t block)
{
    const struct booking booking = booking_of(block);
    return booked_size(&booking);
}

#endif
