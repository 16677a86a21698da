/* Sets of ranges against an array of booleans. */
#include <sys/resource.h>

#include "../support/random.h"
#include "../support/tap.h"

#include "containers/ranges.h"

enum { ADDRESSES = 200, TRIALS = 20000 };

static struct ranges set;
static bool model[ADDRESSES];

static struct range next_in_model(uintptr_t address)
{
    while (address < ADDRESSES && !model[address])
        address++;
    if (address == ADDRESSES)
        return (struct range){0};
    struct range range = {address, address};
    while (range.start > 0 && model[range.start - 1])
        range.start--;
    while (range.end < ADDRESSES && model[range.end])
        range.end++;
    return range;
}

static void follows_model(void)
{
    struct random random = random_seeded(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        const uintptr_t start = random_below(&random, ADDRESSES);
        const size_t size = random_below(&random, trial % 50 ? 8 : ADDRESSES);
        const struct range range = {start, min_size(start + size, ADDRESSES)};
        const bool member = random_below(&random, 2);
        CHECK(member ? ranges_add(&set, range) : ranges_remove(&set, range));
        for (uintptr_t address = range.start; address < range.end; address++)
            model[address] = member;

        for (uintptr_t address = 0; address < ADDRESSES; address++) {
            const struct range found = ranges_next(&set, address), wanted = next_in_model(address);
            CHECK_EQUAL(found.start, wanted.start);
            CHECK_EQUAL(found.end, wanted.end);
            CHECK_EQUAL(ranges_contain(&set, address), model[address]);
        }
    }
}

static void full_set_stays_whole(void)
{
    CHECK(ranges_add(&set, range_at(0, 3)));
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){0}) == 0);
    size_t count = 1;
    while (ranges_add(&set, range_at(4 * count, 3)))
        count++;
    CHECK(!ranges_remove(&set, range_at(1, 1)));
    for (uintptr_t address = 0; address < 4 * (count + 1); address++)
        CHECK_EQUAL(ranges_contain(&set, address), address < 4 * count && address % 4 < 3);

    CHECK(ranges_add(&set, range_at(3, 1)));
    CHECK(ranges_remove(&set, range_at(1, 1)));
}

int main(void)
{
    arena_init();
    test(follows_model, "adding, removing and searching agree with the model");
    test(full_set_stays_whole, "a set that cannot grow refuses, and changes nothing");
    return tests_done();
}
