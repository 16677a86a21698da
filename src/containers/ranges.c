#include "containers/ranges.h"

#include <string.h>

#include "os/assert.h"

static struct range *items(const struct ranges *set)
{
    return set->table.base;
}

/* The index of the first range that ends above `address`. */
static size_t search(const struct ranges *set, uintptr_t address)
{
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items(set)[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The ranges around `index` are in order, and do not touch. */
static void check_around(const struct ranges *set, size_t index)
{
    for (size_t i = index - min_size(index, 1); CHECKING && i < min_size(index + 2, set->count);
         i++) {
        ASSERT(!range_is_empty(items(set)[i]));
        ASSERT(i + 1 == set->count || items(set)[i].end < items(set)[i + 1].start);
    }
}

/* Replaces the ranges [first, end) with `count` others. */
static bool splice(struct ranges *set, size_t first, size_t end, const struct range *others,
                   size_t count)
{
    size_t total = set->count - (end - first) + count;
    set->table.capacity = 64 * MIB;
    if (!table_grow(&set->table, total * sizeof *others))
        return false;
    memmove(items(set) + first + count, items(set) + end, (set->count - end) * sizeof *others);
    memcpy(items(set) + first, others, count * sizeof *others);
    set->count = total;
    check_around(set, first);
    return true;
}

bool ranges_add(struct ranges *set, struct range range)
{
    if (range_is_empty(range))
        return true;
    size_t first = range.start ? search(set, range.start - 1) : 0, end = first;
    for (; end < set->count && items(set)[end].start <= range.end; end++) {
        range.start = min_size(range.start, items(set)[end].start);
        range.end = max_size(range.end, items(set)[end].end);
    }
    return splice(set, first, end, &range, 1);
}

bool ranges_remove(struct ranges *set, struct range range)
{
    size_t first = search(set, range.start), end = first;
    while (end < set->count && items(set)[end].start < range.end)
        end++;
    if (first == end || range_is_empty(range))
        return true;

    struct range rest[2];
    size_t count = 0;
    if (items(set)[first].start < range.start)
        rest[count++] = (struct range){items(set)[first].start, range.start};
    if (items(set)[end - 1].end > range.end)
        rest[count++] = (struct range){range.end, items(set)[end - 1].end};
    return splice(set, first, end, rest, count);
}

void ranges_clear(struct ranges *set)
{
    set->count = 0;
}

struct range ranges_next(const struct ranges *set, uintptr_t address)
{
    size_t index = search(set, address);
    return index < set->count ? items(set)[index] : (struct range){0};
}

bool ranges_contain(const struct ranges *set, uintptr_t address)
{
    return range_contains(ranges_next(set, address), address);
}

bool ranges_overlap(const struct ranges *set, struct range range)
{
    return !range_is_empty(range_intersect(range, ranges_next(set, range.start)));
}
