/* Blocks that have a span to themselves. These take the lock of CLASS_LARGE. They are not for
 * signal handlers, and a thread must not be stopped inside them. */
#ifndef GLEANER_SPANS_LARGE_H
#define GLEANER_SPANS_LARGE_H

#include "base/range.h"
#include "heap/classes.h"
#include "os/lock.h"

/* Returns 0 when there is no memory. The caller zeroes the block, with units_zero. */
uintptr_t large_allocate(size_t size, size_t alignment, enum block_kind kind);

/* Resizes a block where it stands, if it can. The caller zeroes what was added. */
bool large_resize(uintptr_t block, size_t size);

/* Copies part of one block into a zeroed one. Pages that were never touched stay so. It takes no
 * lock, and the thread may be stopped in it. */
void large_copy(uintptr_t target, struct range source);

/* Gives the block's pages to a larger one, and frees it. The caller zeroes the rest. Returns 0,
 * having done nothing, while a cycle runs and whenever else it cannot. */
#define LEAST_MOVED (4 * MIB) /* since each takes two of the kernel's mappings */
uintptr_t large_move(uintptr_t block, size_t size);

/* A buffer of LEAST_MOVED or more that was filled before it grew will be filled again, and so gets
 * huge pages. It takes no lock. */
void large_note_growth(uintptr_t block, size_t old_bytes);

/* Returns false if the block is not allocated. */
bool large_free(uintptr_t block);

/* Sweeps the span that starts at that unit, if it still is a large block and needs it. */
void large_sweep(size_t first);

enum weighing {
    WEIGH_ALL,
    WEIGH_DOUBTFUL, /* the new blocks, and those that had untouched pages */
};

/* Brings heap.untouched up to date, by asking the kernel. For a reader (heap/tables.h). */
void large_weigh(enum weighing which);

void large_at_fork(enum fork_stage stage);

#endif
