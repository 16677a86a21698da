/* A hash table from nonzero words to words. Its owner provides the locking. */
#ifndef GLEANER_CONTAINERS_MAP_H
#define GLEANER_CONTAINERS_MAP_H

#include "containers/arena.h"

/* Empty when zero. */
struct map {
    struct table table;
    size_t size, count;
};

/* Returns NULL if the key is absent. The pointer is good until the map next changes. */
uintptr_t *map_find(const struct map *map, uintptr_t key);

/* Adds the key with the value 0 if it is absent. Returns NULL when the map cannot grow. */
uintptr_t *map_insert(struct map *map, uintptr_t key);

/* Makes sure that no insertion fails until it has that many keys. */
bool map_reserve(struct map *map, size_t count);

void map_remove(struct map *map, uintptr_t key);
void map_clear(struct map *map);

/* Replaces what `target` holds, and empties `source`. Does neither if there is no memory. */
void map_move(struct map *target, struct map *source);

void map_visit(const struct map *map, void (*visit)(uintptr_t key, uintptr_t value, void *data),
               void *data);

/* Memory that holds all the keys and values, and zeros. */
struct range map_memory(const struct map *map);

#endif
