/* Sizes and ranges of addresses. Pure arithmetic. */
#ifndef GLEANER_BASE_RANGE_H
#define GLEANER_BASE_RANGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arch/machine.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

struct range {
    uintptr_t start, end; /* empty unless start < end */
};

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline uintptr_t align_down(uintptr_t value, size_t power_of_two)
{
    return value & ~(power_of_two - 1);
}

static inline uintptr_t align_up(uintptr_t value, size_t power_of_two)
{
    return align_down(value + power_of_two - 1, power_of_two);
}

static inline struct range range_at(uintptr_t start, size_t size)
{
    return (struct range){start, start + min_size(size, UINTPTR_MAX - PAGE_BYTES - start)};
}

static inline bool range_is_empty(struct range range)
{
    return range.start >= range.end;
}

static inline size_t range_size(struct range range)
{
    return range.end - range.start;
}

static inline bool range_contains(struct range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

static inline struct range range_intersect(struct range a, struct range b)
{
    return (struct range){max_size(a.start, b.start), min_size(a.end, b.end)};
}

/* The whole pages that a range touches. */
static inline struct range range_pages(struct range range)
{
    return (struct range){align_down(range.start, PAGE_BYTES), align_up(range.end, PAGE_BYTES)};
}

typedef void (*range_visitor)(struct range range, void *data);

#endif
