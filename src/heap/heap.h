/* The heap's layout, and the look-up from an address to its block.
 *
 * The heap is a row of 16 KiB units. A span is a run of units that holds either the equal slots
 * of one size class or one large block. All that describes it lies in side tables indexed by
 * offset, so that free writes to no protected page and an overrun corrupts no metadata.
 *
 * The look-ups take no lock. A thread may make them for its own blocks, and a reader
 * (heap/tables.h) for any offset below the extent. If the span is changing hands they give a stale
 * answer, but one that lies inside the heap. */
#ifndef GLEANER_HEAP_HEAP_H
#define GLEANER_HEAP_HEAP_H

#include "arch/peek.h"
#include "base/bitmap.h"
#include "containers/arena.h"
#include "heap/classes.h"

/* No two slots start in the same granule, so a granule's entry in a table stands for a slot. */
enum { GRANULE_SHIFT = SERVES_LIBGC ? 4 : 5, GRANULE_BYTES = 1 << GRANULE_SHIFT };
_Static_assert((int)GRANULE_BYTES == (SERVES_LIBGC ? BLOCK_ALIGNMENT : SMALLEST_SLOT),
               "a granule names at most one slot");

/* This far into a granule lies in whichever slot starts in it. */
enum { LAST_SLOT_START = GRANULE_BYTES - BLOCK_ALIGNMENT };

/* A slot's state is zero while it is free. Otherwise its low bits repeat those of the slot's
 * offset, so one comparison tells the start of a live block from every other pointer. */
enum {
    STATE_ALLOCATED = 0x80,
    STATE_DEFERRED = 0x40, /* the program has freed it */
    STATE_SUSPECT = 0x20,  /* it was white when it was last swept, */
    STATE_NEWLY = 0x01,    /* and not the time before */
    STATE_SUSPICION = STATE_SUSPECT | STATE_NEWLY,

    STATE_WATCHED = 0x02,   /* it has been spared (policy/evidence.h), */
    STATE_WITNESS = 0x04,   /* and is among the first that its site lost, */
    STATE_EXPLAINED = 0x08, /* and to reach it is no evidence */
    STATE_WATCH = STATE_WATCHED | STATE_WITNESS | STATE_EXPLAINED,

    STATE_UNCOLLECTABLE = STATE_WITNESS, /* of a guest, which is never watched */
};

struct unit {
    _Alignas(8) uint32_t first; /* unit of the span */
    uint32_t class;
};

/* In place of `first` in a free unit that has no entries in the larger side tables. */
enum { UNIT_IS_BARE = 1 };

/* Kept at the index of its first unit, under its class's lock. */
struct span {
    _Atomic uint32_t units;
    uint32_t next, previous; /* among its class's spans that have free slots; 0 ends the list */
    uint32_t free_slots;
    uint32_t swept_in; /* the sweep epoch in which it was last swept, or made */
    uint32_t made_in;  /* the marking round in which it was made, or last grew */

    union {
        struct {                      /* of a large block */
            uint32_t untouched_pages; /* when it was last weighed */
            uint8_t kind;             /* an enum block_kind */
            bool is_weighed;
            bool has_own_mapping; /* since it was moved, or given huge pages */
        };
        struct {                     /* of a span of slots */
            uint32_t trimmed_slots;  /* the free ones when its free pages were given back; or 0 */
            uint16_t pool;           /* spans/small.h */
            atomic_bool is_followed; /* spans/sweep.h */
        };
    };
};
_Static_assert(UNIT_BYTES % sizeof(struct span) == 0, "a chunk's spans fill whole pages");

struct heap {
    uintptr_t base;
    _Atomic size_t extent; /* mapped with its side tables, but for holes; never falls in a cycle */
    _Atomic uint8_t *states;
    _Atomic struct unit *units;
    struct span *spans;

    atomic_bool has_tracked_blocks; /* ever */

    _Atomic enum realm realm; /* that a cycle is collecting; REALM_MALLOC between cycles */

    /* Bytes in blocks and in thread caches. */
    _Alignas(64) _Atomic size_t in_use, guests_in_use;

    /* The part of the first which took no memory when the large blocks were last weighed. */
    _Atomic size_t untouched;
};

extern struct heap heap;

/* Called once, after arena_init. Nothing is mapped until the first allocation. */
void heap_init(void);

/* Makes a table grow with the heap, one byte for so many. For start-up only. Returns its base. */
void *heap_add_side_table(struct table *table, size_t heap_bytes_per_byte);
#define BIT_PER(bytes) (8 * (size_t)(bytes))

static inline void heap_expect_tracked_blocks(void)
{
    if (!heap.has_tracked_blocks)
        heap.has_tracked_blocks = true;
}

static inline _Atomic size_t *heap_in_use_by(enum realm realm)
{
    return realm == REALM_GUEST ? &heap.guests_in_use : &heap.in_use;
}

static inline size_t heap_in_use_by_all(void)
{
    return heap.in_use + heap.guests_in_use;
}

/* Relaxed: a handshake follows each change that a thread must see. */
static inline enum realm heap_realm(void)
{
    return SERVES_LIBGC ? atomic_load_explicit(&heap.realm, memory_order_relaxed) : REALM_MALLOC;
}

static inline size_t heap_resident_bytes(void)
{
    const size_t in_use = heap.in_use;
    return in_use - min_size(in_use, heap.untouched);
}

static inline size_t heap_offset(uintptr_t address)
{
    return address - heap.base;
}

static inline bool heap_contains(uintptr_t address)
{
    return heap_offset(address) < heap.extent;
}

static inline struct range heap_range(void)
{
    return range_at(heap.base, heap.extent);
}

static inline struct range unit_range(size_t first, size_t count)
{
    return range_at(heap.base + (first << UNIT_SHIFT), count << UNIT_SHIFT);
}

static inline size_t unit_index(uintptr_t address)
{
    return heap_offset(address) >> UNIT_SHIFT;
}

static inline size_t granule_index(uintptr_t address)
{
    return heap_offset(address) >> GRANULE_SHIFT;
}

/* The pages of the heap that a range inside it touches, and back. */
static inline struct run heap_pages(struct range range)
{
    return (struct run){heap_offset(range.start) >> PAGE_SHIFT,
                        (heap_offset(range.end) + PAGE_BYTES - 1) >> PAGE_SHIFT};
}

static inline struct range page_range(struct run pages)
{
    return range_at(heap.base + (pages.first << PAGE_SHIFT), (pages.end - pages.first)
                                                                 << PAGE_SHIFT);
}

static inline struct unit unit_numbered(size_t index)
{
    return heap.units[index];
}

static inline struct unit unit_at(uintptr_t address)
{
    return heap.units[unit_index(address)];
}

static inline enum block_kind kind_of_unit(struct unit unit)
{
    return (enum block_kind)(unit.class == CLASS_LARGE ? heap.spans[unit.first].kind
                                                       : size_classes[unit.class].kind);
}

static inline enum block_kind kind_at(uintptr_t address)
{
    return kind_of_unit(unit_at(address));
}

/* What the cycle takes it for. */
static inline enum block_kind kind_in_cycle_at(uintptr_t address)
{
    return kind_in_realm(kind_at(address), heap_realm());
}

static inline enum realm realm_of_unit(struct unit unit)
{
    return SERVES_LIBGC ? realm_of_kind(kind_of_unit(unit)) : REALM_MALLOC;
}

static inline enum realm realm_at(uintptr_t address)
{
    return SERVES_LIBGC ? realm_of_unit(unit_at(address)) : REALM_MALLOC;
}

static inline uint8_t allocated_state(uintptr_t slot)
{
    return (uint8_t)(STATE_ALLOCATED | slot % GRANULE_BYTES);
}

/* Relaxed: a slot's state orders nothing. The marker relies on the page barrier and the pause. */
static inline uint8_t slot_state(uintptr_t slot)
{
    return atomic_load_explicit(&heap.states[granule_index(slot)], memory_order_relaxed);
}

static inline void slot_set_state(uintptr_t slot, uint8_t state)
{
    atomic_store_explicit(&heap.states[granule_index(slot)], state, memory_order_relaxed);
}

/* Returns false, having changed nothing, if the block lacks a `needed` bit or has been freed. */
static inline bool slot_change_flags(uintptr_t slot, uint8_t needed, uint8_t cleared, uint8_t set)
{
    uint8_t state = slot_state(slot);
    while ((state & (needed | STATE_DEFERRED)) == needed)
        if (atomic_compare_exchange_weak(&heap.states[granule_index(slot)], &state,
                                         (uint8_t)((state & ~cleared) | set)))
            return true;
    return false;
}

static inline bool slot_add_flags(uintptr_t slot, uint8_t flags)
{
    return slot_change_flags(slot, STATE_ALLOCATED, 0, flags);
}

/* Fails unless the block has the flags. */
static inline bool slot_remove_flags(uintptr_t slot, uint8_t flags)
{
    return slot_change_flags(slot, flags, flags, 0);
}

static inline void slot_unwatch(uintptr_t slot)
{
    slot_change_flags(slot, STATE_WATCHED, STATE_WATCH, 0);
}

/* Flags a block as explained, if it is watched. */
void slot_explain(uintptr_t slot);

/* For an address in a unit that is not free. */
static inline bool span_has_block_at(uintptr_t address)
{
    return (slot_state(address) & ~(STATE_SUSPICION | STATE_WATCH)) == allocated_state(address);
}

static inline bool realm_has_block_at(enum realm realm, uintptr_t address)
{
    return heap_contains(address) && unit_at(address).class != CLASS_FREE &&
           realm_at(address) == realm && span_has_block_at(address);
}

/* Whether any address at all is one that malloc returned and free has not taken back. */
static inline bool heap_is_block(uintptr_t address)
{
    return realm_has_block_at(REALM_MALLOC, address);
}

/* The start of the slot or large block around an address. In a free unit it is that of the granule,
 * and in a bare one the heap's base: either way an address whose state and mark can be read. */
static inline uintptr_t slot_start(struct unit unit, uintptr_t address)
{
    if (unit.class == CLASS_FREE)
        return unit.first == UNIT_IS_BARE ? heap.base : align_down(address, GRANULE_BYTES);
    const struct size_class *class = &size_classes[unit.class];
    uintptr_t span = heap.base + ((size_t)unit.first << UNIT_SHIFT);
    return span + class_slot_at(class, address - span) * class->slot_bytes;
}

/* The whole slot or large block around an address, slack included; empty in a free unit. */
static inline struct range slot_around(uintptr_t address)
{
    struct unit unit = unit_at(address);
    uintptr_t start = slot_start(unit, address);
    if (unit.class != CLASS_LARGE)
        return (struct range){start, start + size_classes[unit.class].slot_bytes};
    return unit_range(unit.first, heap.spans[unit.first].units);
}

/* An index for tables with an entry per granule, which keeps a span's entries together. */
static inline size_t block_number_in(struct unit unit, uintptr_t block)
{
    const uintptr_t span = unit_range(unit.first, 0).start;
    return granule_index(span) + class_slot_at(&size_classes[unit.class], block - span);
}

static inline size_t block_number(uintptr_t block)
{
    return block_number_in(unit_at(block), block);
}

/* Which of a word's worth of granules, from that one on, have this one bit in their state. */
static inline uint64_t states_with(size_t granule, uint8_t bit)
{
    return line_bytes_with((const void *)&heap.states[granule], bit);
}

/* The granules that one word of a bitmap stands for. A set of its blocks is such a word. */
struct row {
    size_t first;
    size_t slot_bytes;
};

/* For a reader. Visits the rows in which a block of heap_realm may start, in the order of their
 * addresses. */
static inline __attribute__((always_inline)) void
heap_visit_rows(void (*visit)(struct row row, void *data), void *data)
{
    enum { UNIT_GRANULES = UNIT_BYTES / GRANULE_BYTES };
    for (size_t index = 0; index < heap.extent >> UNIT_SHIFT; index++) {
        const struct unit unit = heap.units[index];
        if (unit.class == CLASS_FREE || (unit.class == CLASS_LARGE && unit.first != index) ||
            realm_of_unit(unit) != heap_realm())
            continue;
        const size_t bytes = range_size(slot_around(unit_range(index, 0).start));
        const size_t granules = unit.class == CLASS_LARGE ? WORD_BITS : UNIT_GRANULES;
        for (size_t done = 0; done < granules; done += WORD_BITS)
            visit((struct row){index * UNIT_GRANULES + done, bytes}, data);
    }
}

/* Visits those of the blocks that the program has not freed meanwhile. */
static inline __attribute__((always_inline)) void
row_visit_blocks(struct row row, uint64_t blocks, void (*visit)(uintptr_t block, void *data),
                 void *data)
{
    for (; blocks; blocks &= blocks - 1) {
        const size_t granule = row.first + lowest_bit(blocks);
        const uint8_t state = atomic_load_explicit(&heap.states[granule], memory_order_relaxed);
        if (state)
            visit(heap.base + (granule << GRANULE_SHIFT) + (state & LAST_SLOT_START), data);
    }
}

/* For a reader. Visits the blocks that have this one bit in their state. */
void heap_visit_blocks(uint8_t bit, void (*visit)(uintptr_t block, void *data), void *data);

/* For the checking build, with the world stopped. */
void heap_check(void);

/* Points units at their span, or with CLASS_FREE at none. Under the lock of the span's class. */
void heap_assign_units(size_t first, size_t count, struct unit owner);

#endif
