/* The collector's own address space: the heap and the tables that describe it.
 *
 * Nothing is reserved. The addresses lie far from where the kernel puts mappings, so each table
 * can be mapped as it grows, never moves, and counts against RLIMIT_AS only for what it uses. */
#ifndef GLEANER_CONTAINERS_ARENA_H
#define GLEANER_CONTAINERS_ARENA_H

#include <stdatomic.h>

#include "base/range.h"

#define HEAP_CAPACITY (256 * GIB)

/* Byte 5 of every heap address is the same, which is what the scanner searches for. */
enum { SIGNATURE_BYTE = 5 };

struct table {
    size_t capacity; /* set by its owner before first use */
    void *base;
    _Atomic size_t mapped;
    /* What is being mapped or unmapped at its end. In offsets, since a table may lie in a root. */
    _Atomic size_t unsettled_from, unsettled_to;
};

/* Chooses the addresses. Called once, before all else here. */
void arena_init(void);

/* Gives a table its address, and returns it. The heap has one that is kept for it. */
void *table_place(struct table *table);
void *table_place_as_heap(struct table *table);

/* Maps at least the first `bytes`, zeroed, and places the table if need be. Calls for one table
 * must not overlap. */
bool table_grow(struct table *table, size_t bytes);

/* The same for a table that is added to bit by bit: it maps ahead, and sets the capacity. */
bool table_reserve(struct table *table, size_t bytes, size_t capacity);

/* Unmaps what lies past the first `bytes`. */
void table_shrink(struct table *table, size_t bytes);

/* In the child of a fork: undoes any growth that was under way, and completes any shrinking. */
void arena_reset(void);

/* Whether a mapping at `range` could get in the way of a table. */
bool arena_overlaps(struct range range);

/* Visits the parts of `range` that no table has mapped. */
void arena_visit_outside(struct range range, range_visitor visit, void *data);

#endif
