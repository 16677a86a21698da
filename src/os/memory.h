/* Address ranges and the kernel's pages. Any thread or signal handler may call these. */
#ifndef GLEANER_OS_MEMORY_H
#define GLEANER_OS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

enum { PAGE_SHIFT = 12, ADDRESS_BITS = 47 };
#define PAGE_BYTES ((size_t)1 << PAGE_SHIFT)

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

/* Maps zeroed, writable pages where nothing is mapped yet. */
bool os_map(struct range range);

/* The same, in place of what is there. */
bool os_remap(struct range range);

bool os_unmap(struct range range);

/* Whether the kernel would promise that much memory at once. os_map does not ask it to. */
bool os_would_commit(size_t bytes);

/* The lower of RLIMIT_AS and RLIMIT_DATA, or SIZE_MAX. */
size_t os_mapping_limit(void);

bool os_protect(struct range range, int protection);

enum opening {
    OPENED,
    OPENING_LACKS_ROOM, /* in mappings, commitments or RLIMIT_DATA */
    OPENING_FORBIDDEN,  /* some page is sealed or unmapped, and cannot be protected either */
};

/* Makes pages writable, perhaps only a part if it fails. To go `past_data_limit` is a last resort:
 * for that moment, other threads cannot map anything. */
enum opening os_open_pages(struct range range, bool past_data_limit);

/* Gives pages back to the kernel, after which they read as zero. Fails if they are locked. */
bool os_discard(struct range range);

/* Tries to spare pages that are about to be written a fault each. */
enum { ADVICE_POPULATE_WRITE = 23 }; /* Linux 5.14 */
void os_populate(struct range range);

/* Tries to put a huge page where nothing is resident. The kernel will not make others there later,
 * which would undo os_discard. */
#define HUGE_PAGE_BYTES (2 * MIB)
void os_fill_huge_page(uintptr_t start);

bool os_is_mapped(struct range range);
bool os_is_partly_mapped(struct range range);

/* Of a range of whole pages, those that are known to take no memory now. */
size_t os_count_absent_pages(struct range range);

/* Visits the parts of `range` that may hold anything but zeros or a file's own contents. */
void os_visit_touched(struct range range, range_visitor visit, void *data);

/* Lets the calling thread's os_visit_touched skip pages on a machine with swap, too, given an
 * open /proc/self/pagemap; -1 ends that. */
void os_use_pagemap(int descriptor);

/* Visits everything that is mapped, in pieces, without /proc. Returns false if it cannot tell. */
bool os_probe_mappings(range_visitor visit, void *data);

#endif
