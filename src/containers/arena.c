#include "containers/arena.h"

#include <sys/random.h>

#include "os/assert.h"
#include "os/memory.h"
#include "os/syscall.h"

enum { MAX_TABLES = 128 };
#define TABLES_CAPACITY (1024 * GIB)

static uintptr_t heap_start, tables_start;
static _Atomic size_t tables_used, table_count;
static struct table *_Atomic tables[MAX_TABLES];

/* Bytes 5 and 4 of a heap address are a rare control character and a value from 0x81 to 0xe0: a
 * pair that text, small numbers, doubles and other pointers seldom hold. With an unlimited stack
 * the kernel maps downwards from 0x1555..., so lower signatures are out. So is 0x19, since
 * 0x1999... is how a tenth is written wherever something is divided by ten.
 *
 * It starts in the second quarter of a gigabyte, so that until it is large no word can be read as
 * two of its addresses (mark/encoded.c). */
void arena_init(void)
{
    static const uint8_t signatures[] = {0x17, 0x1c, 0x1d};
    uint64_t random = (uintptr_t)&random >> 4;
    os_syscall(SYS_getrandom, &random, sizeof random, GRND_NONBLOCK);
    uintptr_t signature = signatures[random % COUNT_OF(signatures)];
    heap_start = signature << (8 * SIGNATURE_BYTE) | (uintptr_t)0x81 << 32;
    heap_start +=
        align_down(random % (128 * GIB), GIB) + GIB / 4 + align_down(random % (GIB / 4), 2 * MIB);
    tables_start = heap_start + ((uintptr_t)1 << (8 * SIGNATURE_BYTE));
}

static void *place(struct table *table, uintptr_t address)
{
    size_t index = atomic_fetch_add(&table_count, 1);
    if (index >= MAX_TABLES)
        __builtin_trap();
    table->base = (void *)address;
    tables[index] = table;
    return table->base;
}

void *table_place(struct table *table)
{
    ASSERT(tables_start && !table->base);
    ASSERT(table->capacity);
    size_t offset = atomic_fetch_add(&tables_used, align_up(table->capacity, PAGE_BYTES));
    if (offset + table->capacity > TABLES_CAPACITY)
        __builtin_trap();
    return place(table, tables_start + offset);
}

void *table_place_as_heap(struct table *table)
{
    ASSERT(heap_start && !table->base);
    return place(table, heap_start);
}

static struct range unsettled_part(const struct table *table)
{
    const uintptr_t base = (uintptr_t)table->base;
    return (struct range){base + table->unsettled_from, base + table->unsettled_to};
}

/* Moves the table's end, by `change` of what lies between the old one and the new. */
static bool resize(struct table *table, size_t size, bool (*change)(struct range))
{
    table->unsettled_from = min_size(size, table->mapped);
    table->unsettled_to = max_size(size, table->mapped);
    const bool has_changed = change(unsettled_part(table));
    if (has_changed)
        table->mapped = size;
    table->unsettled_to = 0;
    return has_changed;
}

bool table_grow(struct table *table, size_t bytes)
{
    if (!table->base)
        table_place(table);
    return bytes <= table->mapped ||
           (bytes <= table->capacity && resize(table, align_up(bytes, PAGE_BYTES), os_map));
}

bool table_reserve(struct table *table, size_t bytes, size_t capacity)
{
    table->capacity = capacity;
    return (table->base && bytes <= table->mapped) ||
           (bytes <= capacity && table_grow(table, min_size(bytes + bytes / 2, capacity)));
}

void table_shrink(struct table *table, size_t bytes)
{
    const size_t size = align_up(bytes, PAGE_BYTES);
    if (size < table->mapped)
        resize(table, size, os_unmap);
}

void arena_reset(void)
{
    for (size_t i = 0; i < table_count; i++) {
        struct table *table = tables[i];
        if (!table || !table->unsettled_to)
            continue;
        os_unmap(unsettled_part(table));
        table->mapped = table->unsettled_from;
        table->unsettled_to = 0;
    }
}

bool arena_overlaps(struct range range)
{
    return !range_is_empty(range_intersect(range, range_at(heap_start, HEAP_CAPACITY))) ||
           !range_is_empty(range_intersect(range, range_at(tables_start, TABLES_CAPACITY)));
}

/* The lowest part of `range` that a table has mapped; if there is none, empty and at its end. */
static struct range first_overlap(struct range range)
{
    struct range first = {range.end, range.end};
    for (size_t i = 0; i < table_count; i++) {
        const struct table *table = tables[i];
        if (!table)
            continue;
        struct range part = range_intersect(range, range_at((uintptr_t)table->base, table->mapped));
        if (!range_is_empty(part) && part.start < first.start)
            first = part;
    }
    return first;
}

void arena_visit_outside(struct range range, range_visitor visit, void *data)
{
    while (!range_is_empty(range)) {
        struct range overlap = first_overlap(range);
        if (range.start < overlap.start)
            visit((struct range){range.start, overlap.start}, data);
        range.start = overlap.end;
    }
}
