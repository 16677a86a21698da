/* The side tables, which grow with the heap and shrink with it.
 *
 * The heap is also cut into chunks, for each of which the larger tables have whole pages. A chunk
 * that lies in a hole (spans/holes.h) can be made bare: those pages are then unmapped too. Its
 * units say so, and a look-up in them leads to the heap's first granule, which holds no block.
 *
 * A look-up takes no lock, and its answer may be stale. So a thread that looks up addresses which
 * are not its own must be a reader, and while there are readers no table loses a page. */
#ifndef GLEANER_HEAP_TABLES_H
#define GLEANER_HEAP_TABLES_H

#include "base/bitmap.h"
#include "base/range.h"
#include "heap/classes.h"

enum { CHUNK_BYTES = 2 * MIB, CHUNK_UNITS = CHUNK_BYTES / UNIT_BYTES };

/* Called once, before any side table is added. Returns the heap's base. */
uintptr_t tables_init(void);

/* For any thread or signal handler. They nest, and never wait. */
void tables_begin_reading(void);
void tables_end_reading(void);

/* For assertions: whether there is any reader. */
bool tables_are_being_read(void);

/* The marker is a reader from before it makes the heap white until it has swept. */
enum cycle_stage { STAGE_IDLE, STAGE_PREPARING, STAGE_SCANNING };
void tables_note_cycle(enum cycle_stage stage);
bool tables_are_at_rest(void);       /* whether that is STAGE_IDLE */
bool tables_are_being_scanned(void); /* or STAGE_SCANNING */

/* For a reader: clears a table that has a bit for each granule. */
void tables_clear_granule_bits(bitmap_word *bits);

/* The rest are called under the units' lock. */

/* Maps the heap and its tables up to there, or changes nothing. */
bool tables_grow(size_t extent);

/* Makes the whole chunks in a hole bare. Returns false if readers prevented that. */
bool tables_strip(struct run hole);

/* Maps the tables again for every bare chunk that these units touch. */
bool tables_restore(struct run units);

/* The extent that the heap would have without the bare chunks at its end. */
size_t tables_needed_extent(void);

/* Lowers the extent to that. Returns false if readers prevented it. The callers then clear what
 * they have past it in their tables, and tables_fit_to_extent unmaps that. */
bool tables_shrink(size_t extent);
void tables_fit_to_extent(void);

/* In the child of a fork, where the readers are gone. */
void tables_reset(void);

#endif
