#include "containers/map.h"

#include <string.h>

#include "os/assert.h"

#define CAPACITY (4 * GIB)

struct entry {
    uintptr_t key, value;
};

static struct entry *entries(const struct map *map)
{
    return map->table.base;
}

static size_t home_of(const struct map *map, uintptr_t key)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->size - 1);
}

/* A map is never more than half full, so that every probe ends. */
static void check(const struct map *map)
{
    ASSERT(map->size && !(map->size & (map->size - 1)) && 2 * map->count <= map->size);
    ASSERT(map->size * sizeof(struct entry) <= map->table.mapped);
}

/* The key's entry, or the empty one where it would go. */
static struct entry *probe(const struct map *map, uintptr_t key)
{
    check(map);
    size_t index = home_of(map, key);
    while (entries(map)[index].key && entries(map)[index].key != key)
        index = (index + 1) & (map->size - 1);
    return &entries(map)[index];
}

uintptr_t *map_find(const struct map *map, uintptr_t key)
{
    struct entry *entry = map->count ? probe(map, key) : NULL;
    return entry && entry->key ? &entry->value : NULL;
}

/* The old entries wait past the end of the new table. */
static bool grow(struct map *map)
{
    size_t old_size = map->size, size = old_size ? 2 * old_size : 64;
    map->table.capacity = CAPACITY;
    if (!table_grow(&map->table, (size + old_size) * sizeof(struct entry)))
        return false;
    const struct entry *old = memcpy(entries(map) + size, entries(map), old_size * sizeof *old);
    memset(entries(map), 0, size * sizeof *old);
    map->size = size;
    for (size_t i = 0; i < old_size; i++)
        if (old[i].key)
            *probe(map, old[i].key) = old[i];
    return true;
}

bool map_reserve(struct map *map, size_t count)
{
    while (2 * count > map->size)
        if (!grow(map))
            return false;
    return true;
}

uintptr_t *map_insert(struct map *map, uintptr_t key)
{
    ASSERT(key);
    if (2 * map->count >= map->size && !grow(map))
        return NULL;
    struct entry *entry = probe(map, key);
    map->count += !entry->key;
    entry->key = key;
    return &entry->value;
}

void map_remove(struct map *map, uintptr_t key)
{
    if (!map_find(map, key))
        return;
    size_t mask = map->size - 1, hole = (size_t)(probe(map, key) - entries(map));
    for (size_t next = (hole + 1) & mask; entries(map)[next].key; next = (next + 1) & mask) {
        size_t displacement = (next - home_of(map, entries(map)[next].key)) & mask;
        if (displacement >= ((next - hole) & mask)) {
            entries(map)[hole] = entries(map)[next];
            hole = next;
        }
    }
    entries(map)[hole] = (struct entry){0};
    map->count--;
}

void map_clear(struct map *map)
{
    map->size = map->count = 0;
}

void map_move(struct map *target, struct map *source)
{
    ASSERT(target != source);
    const size_t bytes = range_size(map_memory(source));
    target->table.capacity = CAPACITY;
    if (!table_grow(&target->table, bytes))
        return;
    memcpy(entries(target), entries(source), bytes);
    target->size = source->size;
    target->count = source->count;
    map_clear(source);
}

void map_visit(const struct map *map, void (*visit)(uintptr_t key, uintptr_t value, void *data),
               void *data)
{
    for (size_t i = 0; i < map->size; i++)
        if (entries(map)[i].key)
            visit(entries(map)[i].key, entries(map)[i].value, data);
}

struct range map_memory(const struct map *map)
{
    return range_at((uintptr_t)entries(map), map->size * sizeof(struct entry));
}
