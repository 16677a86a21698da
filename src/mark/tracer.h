/* A tracer turns white blocks grey and grey blocks black, in bounded steps and without recursion.
 * Several may work at once, each used by one thread: the marker, or a busy thread that assists. */
#ifndef GLEANER_MARK_TRACER_H
#define GLEANER_MARK_TRACER_H

#include "base/bitmap.h"
#include "base/range.h"

enum { TRACER_STACK = 1024, TRACER_CANDIDATES = 64, TRACER_BATCH = 32 };

/* It holds heap addresses, so it must not lie where it would be scanned as a root. */
struct tracer {
    bitmap_word *marks; /* a bit for each granule */

    /* If set, asked before each block is scanned, and may decline it. */
    bool (*admit)(uintptr_t block);

    /* Set while the world is stopped: pages that the program has sealed are opened to be read. */
    bool reads_sealed;
    /* Set while others may hold grey blocks: it is too early to judge those in doubt. */
    bool leaves_doubts;
    bool missed_a_page; /* that the kernel would not open */

    size_t marked_bytes;  /* of the blocks that it has blackened */
    size_t skipped_pages; /* that it could not read at the time */

    /* Work goes in batches, so that the cache misses of each overlap. */
    size_t depth, candidate_count;
    uintptr_t candidates[TRACER_CANDIDATES], batch[TRACER_BATCH];
    uintptr_t grey[TRACER_STACK];
};

/* For start-up. Guests that are typed or procedural are not scanned but given to `read`, with the
 * part of them that is due. It shades what that points to. */
void tracer_leave_layouts_to(void (*read)(struct tracer *tracer, struct range block,
                                          struct range part));

/* Shades whatever a range outside the heap points to. The range need not be readable. */
void tracer_scan_root(struct tracer *tracer, struct range range);

void tracer_shade(struct tracer *tracer, uintptr_t block);

/* Blackens a block that the caller has marked, and all that it leads to. */
void tracer_trace_from(struct tracer *tracer, uintptr_t block);

/* Scans those parts of marked blocks that lie in a range of whole heap pages. */
void tracer_rescan(struct tracer *tracer, struct range pages);

/* Blackens about `budget` bytes of grey blocks, its own or from the shared list, and shares those
 * that it is left with. Returns false if it ran out of grey blocks first. */
bool tracer_step(struct tracer *tracer, size_t budget);

/* For the checking build, between two steps. */
void tracer_check(const struct tracer *tracer);

#endif
