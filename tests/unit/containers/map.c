/* The hash table against an array. */
#include <string.h>
#include <sys/resource.h>

#include "../support/random.h"
#include "../support/tap.h"

#include "containers/map.h"

enum { MOST_KEYS = 3000, TRIALS = 100000 };

static struct map map;
static uintptr_t keys[MOST_KEYS];
static uintptr_t model[MOST_KEYS]; /* 0 for a key that is absent */

/* The collector scans the map's memory, so it must hold every entry and nothing stale. */
static void compare(size_t key_count)
{
    size_t count = 0;
    uintptr_t sum = 0;
    for (size_t i = 0; i < key_count; i++) {
        const uintptr_t *value = map_find(&map, keys[i]);
        CHECK_EQUAL(value != NULL, model[i] != 0);
        if (value) {
            CHECK_EQUAL(*value, model[i]);
            count++;
            sum += keys[i] + model[i];
        }
    }
    CHECK_EQUAL(map.count, count);
    const struct range memory = map_memory(&map);
    for (uintptr_t place = memory.start; place < memory.end; place += sizeof place)
        sum -= *(const uintptr_t *)place;
    CHECK_EQUAL(sum, 0);
}

static void churn(struct random *random, size_t key_count)
{
    for (size_t i = 0; i < key_count; i++)
        keys[i] = random_word(random) << 16 | (i + 1);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        const size_t index = random_below(random, key_count);
        if (random_below(random, 3)) {
            uintptr_t *value = map_insert(&map, keys[index]);
            CHECK(value);
            CHECK_EQUAL(*value, model[index]);
            *value = model[index] = random_word(random) | 1;
        } else {
            map_remove(&map, keys[index]);
            model[index] = 0;
        }
        if (trial % (key_count / 8 + 1) == 0)
            compare(key_count);
    }
    map_clear(&map);
    memset(model, 0, sizeof model);
    compare(key_count);
}

/* Few keys keep the table small and crowded, so that chains wrap around its end. */
static void follows_model(void)
{
    static const size_t key_counts[] = {MOST_KEYS, 31, 1, 200, 31, 63};
    struct random random = random_seeded(1);
    for (size_t i = 0; i < sizeof key_counts / sizeof *key_counts; i++)
        churn(&random, key_counts[i]);
}

static void full_map_stays_whole(void)
{
    size_t count = 0;
    for (uintptr_t *value; (value = map_insert(&map, count + 1)); count++) {
        CHECK(count < MOST_KEYS && setrlimit(RLIMIT_AS, &(struct rlimit){0}) == 0);
        keys[count] = *value = model[count] = count + 1;
    }
    CHECK(count > 0);
    compare(count);
}

int main(void)
{
    arena_init();
    test(follows_model, "inserting, removing, clearing and finding agree with the model");
    test(full_map_stays_whole, "a map that cannot grow refuses, and keeps its entries");
    return tests_done();
}
