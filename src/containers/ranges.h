/* A set of addresses, as sorted ranges that do not touch. Its owner provides the locking. */
#ifndef GLEANER_CONTAINERS_RANGES_H
#define GLEANER_CONTAINERS_RANGES_H

#include "containers/arena.h"

/* Empty when zero. */
struct ranges {
    struct table table;
    size_t count;
};

/* These fail, and change nothing, when the set cannot grow. */
bool ranges_add(struct ranges *set, struct range range);
bool ranges_remove(struct ranges *set, struct range range);

void ranges_clear(struct ranges *set);

/* The first range that ends above `address`; empty if there is none. */
struct range ranges_next(const struct ranges *set, uintptr_t address);

bool ranges_contain(const struct ranges *set, uintptr_t address);
bool ranges_overlap(const struct ranges *set, struct range range);

#endif
