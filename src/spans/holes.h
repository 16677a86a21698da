/* Holes: runs of free units that are not mapped at all. Pages that were only discarded still count
 * against RLIMIT_AS, RLIMIT_DATA, RLIMIT_MEMLOCK and the kernel's limit on commitments.
 *
 * The kernel puts no mapping of its own accord anywhere near the heap (containers/arena.h), and
 * hints are taken from the calls that we see. A mapping that gets into a hole all the same is a
 * squatter: it is a root, and is never mapped over. The marker may meet a hole wherever a block has
 * just been freed, and takes it as it takes any page that cannot be read.
 *
 * These are called under the units' lock, unless they say otherwise. */
#ifndef GLEANER_SPANS_HOLES_H
#define GLEANER_SPANS_HOLES_H

#include "base/bitmap.h"
#include "base/range.h"

/* A bit for each unit. Any thread may read it. */
extern bitmap_word *hole_units;

void holes_init(void);

/* Unmaps those of these free units that are mapped, as far as mappings can be spared. */
void holes_make(struct run units);

/* Maps those of these units that lie in holes, zeroed. It may fail after doing a part. */
bool holes_fill(struct run units);

/* The first of these units that has a squatter, or units.end. */
size_t holes_find_squatter(struct run units);

/* For the marker, with the world stopped: visits the squatters' pages that may hold anything. */
void holes_visit_squatters(range_visitor visit, void *data);

/* Gives back the side tables of holes that have at least `least` units. If there are readers it
 * returns false. */
bool holes_strip(struct run units, size_t least);

/* Ends the heap before its last bare chunks, as tables_shrink does. */
bool holes_cut_off_last(void);

#endif
