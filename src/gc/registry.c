#include "gc/registry.h"

#include "gc/locks.h"

#define CAPACITY (4 * GIB)

enum { TESTS_PER_LOCKING = 256 };

static struct registration *records(const struct registry *registry)
{
    ASSERT(records_are_locked() && registry->settled <= registry->count);
    return registry->table.base;
}

static void put(struct registry *registry, size_t place, struct registration record)
{
    records(registry)[place] = record;
    *map_find(&registry->places, record.key) = place;
}

static void move(struct registry *registry, size_t from, size_t to)
{
    if (from != to)
        put(registry, to, records(registry)[from]);
}

const struct registration *registry_find(const struct registry *registry, uintptr_t key)
{
    const uintptr_t *place = map_find(&registry->places, key);
    return place ? &records(registry)[*place] : NULL;
}

bool registry_add(struct registry *registry, struct registration record)
{
    ASSERT(!registry_find(registry, record.key));
    uintptr_t *place =
        table_reserve(&registry->table, (registry->count + 1) * sizeof record, CAPACITY)
            ? map_insert(&registry->places, record.key)
            : NULL;
    if (!place)
        return false;
    *place = registry->count++;
    records(registry)[*place] = record;
    return true;
}

void registry_remove(struct registry *registry, const struct registration *record)
{
    size_t hole = (size_t)(record - records(registry));
    ASSERT(hole < registry->count);
    map_remove(&registry->places, record->key);
    if (hole < registry->settled) {
        move(registry, registry->settled - 1, hole);
        hole = --registry->settled;
    }
    move(registry, registry->count - 1, hole);
    registry->count--;
}

struct range registry_memory(const struct registry *registry)
{
    return range_at((uintptr_t)records(registry), registry->count * sizeof(struct registration));
}

void registry_unsettle(struct registry *registry)
{
    ASSERT(records_are_locked());
    registry->settled = 0;
}

/* Takes one step from either end of those below `end`. Returns the new end. */
static size_t settle_one(struct registry *registry, size_t end, registration_test is_settled,
                         void *data)
{
    const struct registration first = records(registry)[registry->settled];
    if (is_settled(&first, data)) {
        registry->settled++;
        return end;
    }
    if (--end > registry->settled && is_settled(&records(registry)[end], data)) {
        move(registry, end, registry->settled++);
        put(registry, end, first);
    }
    return end;
}

/* The program may move a record past us meanwhile, which then stays unsettled. */
void registry_settle(struct registry *registry, registration_test is_settled, void *data)
{
    size_t end = SIZE_MAX;
    for (bool are_more_left = true; are_more_left;) {
        records_lock(NULL);
        end = min_size(end, registry->count);
        for (int i = 0; i < TESTS_PER_LOCKING && registry->settled < end; i++)
            end = settle_one(registry, end, is_settled, data);
        are_more_left = registry->settled < end;
        records_unlock(NULL);
    }
}

/* From the end, where a removal moves nothing. */
void registry_sift(struct registry *registry, registration_test goes, void *data)
{
    for (size_t place = registry->count; place-- > registry->settled;)
        if (goes(&records(registry)[place], data))
            registry_remove(registry, &records(registry)[place]);
}
