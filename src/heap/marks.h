/* Mark bits, and which pages hold black blocks. Any thread may call these unless it says so.
 *
 * A mark belongs to an address, not to a block: a pointer to a free slot marks the slot, and a
 * block that is put there later in the round is born black. So a dangling pointer that comes to
 * equal a new block's address keeps that block, though the program never stores it again. Every
 * other block is born white, and garbage made during a round is reclaimed by that round.
 *
 * For a policy that spares, a pause *holds* the marks. All blocks are then born black, so that the
 * white ones are those which that pause could not reach. They are also born black between a pause
 * and the one that confirms it, which alone could miss them. */
#ifndef GLEANER_HEAP_MARKS_H
#define GLEANER_HEAP_MARKS_H

#include "heap/heap.h"

struct marks {
    bitmap_word *bits;        /* one for each granule */
    bitmap_word *black_pages; /* pages that must be scanned again if they are written */
    _Atomic uint32_t round;
    atomic_bool are_held, births_are_black; /* set only while the world is stopped */
};

extern struct marks marks;

void marks_init(void);

/* Makes everything white. For the marker, once the last sweep is complete. */
void marks_begin_round(void);

static inline bool slot_is_marked(uintptr_t slot)
{
    return bitmap_get(marks.bits, granule_index(slot));
}

/* Returns whether the slot was white. */
static inline bool slot_mark(uintptr_t slot)
{
    return bitmap_claim(marks.bits, granule_index(slot));
}

/* To be called before the range is read. */
static inline void marks_blacken_pages(struct range range)
{
    struct run pages = heap_pages(range);
    if (pages.first + 1 == pages.end)
        bitmap_claim(marks.black_pages, pages.first);
    else
        bitmap_fill(marks.black_pages, pages.first, pages.end, true);
}

/* Makes the next block in a slot be born black. */
static inline void marks_blacken_slot(struct range slot)
{
    slot_mark(slot.start);
    marks_blacken_pages(slot);
}

static inline bitmap_word *marks_of_row(struct row row)
{
    return &marks.bits[row.first / WORD_BITS];
}

/* For the marker, while the marks are held. A state is read before its mark, which was set first.
 */
static inline uint64_t marks_white_blocks(struct row row)
{
    const uint64_t blocks = states_with(row.first, STATE_ALLOCATED);
    atomic_thread_fence(memory_order_acquire);
    return blocks & ~*marks_of_row(row);
}

/* Those of them that the program has not freed. */
static inline uint64_t marks_lost_blocks(struct row row)
{
    const uint64_t white = marks_white_blocks(row);
    return white ? white & ~states_with(row.first, STATE_DEFERRED) : 0;
}

/* The bytes of large blocks that were both made and marked in this round. A program that loses one
 * such block after another has the latest in a variable at every scan of the roots, so they say
 * little of how much is live. */
size_t marks_young_bytes(void);

/* Makes all the blocks of a span black, the present ones and those to come. Scanning the present
 * ones is up to the caller. */
void marks_blacken_span(struct range span);

/* Follows heap_assign_units, for the units that were added to the span at `first`. */
void marks_note_span(size_t first, struct range added);

#endif
