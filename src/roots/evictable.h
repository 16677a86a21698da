/* Shared mappings whose pages the kernel may take away, to their file or to swap.
 *
 * Nothing tells such a page from one that was never touched, so the only way to find its pointers
 * is to read the whole mapping back. That is done for the mappings that fit in EVICTABLE_BUDGET,
 * and cannot be for a database of many times the memory's size. */
#ifndef GLEANER_ROOTS_EVICTABLE_H
#define GLEANER_ROOTS_EVICTABLE_H

#include "base/range.h"

#define EVICTABLE_BUDGET (64 * MIB) /* for each kind of backing */

enum backing {
    BACKING_FILE,
    BACKING_SWAP,
    BACKING_NONE, /* its pages stay, or must not be asked for */
};

/* For a busy thread or the marker, with mappings_lock. */
void evictable_note(struct range mapping, enum backing backing);
enum backing evictable_backing(uintptr_t address);

/* For any thread: whether a shared mapping of a file has ever been noted. */
bool evictable_has_had_files(void);

/* For the marker. Gives `visit_whole` the parts of a root that must be read whether or not they are
 * resident, and `visit_rest` the others, with PEEK_OVERLAP of their neighbours. */
void evictable_split(struct range root, range_visitor visit_whole, range_visitor visit_rest,
                     void *data);

#endif
