/* An array of items in the order of their making, each found by a nonzero key. Items never move.
 * Its owner provides the locking. */
#ifndef GLEANER_CONTAINERS_CATALOGUE_H
#define GLEANER_CONTAINERS_CATALOGUE_H

#include "containers/map.h"

/* Empty when zero. */
struct catalogue {
    struct table items;
    struct map numbers; /* by key: the position, from 1 */
    size_t count;
};

/* Returns the item's number, and first adds a zeroed one if need be. Returns 0 when there is no
 * room. The last two arguments are the same in every call. */
size_t catalogue_number(struct catalogue *catalogue, uintptr_t key, size_t item_bytes,
                        size_t most_items);

void catalogue_clear(struct catalogue *catalogue);

#endif
