/* A thread's stacks of free slots, and the fast paths of malloc and free.
 *
 * The fast paths take no lock and make no atomic change, and the thread may be stopped anywhere
 * in them: the slot that they move is then in a register, or where cache_mark finds it. The other
 * functions are for the owner, who must not be stopped inside them, or for whoever keeps the owner
 * from running.
 *
 * A bin has no room at first, and gets more each time that it is found empty or full. The more
 * threads have caches, the less each may hold. */
#ifndef GLEANER_SPANS_CACHE_H
#define GLEANER_SPANS_CACHE_H

#include <string.h>

#include "heap/heap.h"
#include "os/assert.h"

enum { CACHE_SLOTS = SERVES_LIBGC ? 16000 : 6400 };

/* All zero, a bin is both empty and full, so either fast path fails on it. */
struct bin {
    uintptr_t *top, *bottom;
    uintptr_t *limit; /* NULL while free must take its slow path */
    uint32_t slot_bytes, capacity;
};

struct bins {
    struct bin of[CLASS_COUNT];
};

enum cache_use {
    CACHE_FOR_SLOW_PATHS, /* the fast paths never see it */
    CACHE_FOR_MALLOC,     /* its bins always count as full */
    CACHE_FOR_ALL,
};

struct cache {
    struct bins bins;
    enum cache_use use;
    bool is_prepared, admits_frees;
    bitmap_word roomy[(CLASS_COUNT + WORD_BITS - 1) / WORD_BITS]; /* the classes that have room */
    size_t room;                                                  /* of all those, in bytes */
    size_t slots_taken;
    size_t refusals; /* of more room, since the last flush */
    uintptr_t slots[CACHE_SLOTS];
};

/* The calling thread's bins; or no_bins while it must take the slow paths. */
extern THREAD_LOCAL struct bins *volatile current_bins;
extern struct bins no_bins;

static inline bool bin_is_empty(const struct bin *bin)
{
    return bin->top == bin->bottom;
}

/* Out of line, so that malloc's fast path calls nothing and needs no frame. */
void *hand_out_long_slot(uintptr_t slot, size_t bytes);

/* The top slot of a bin that is not empty, with all that it takes to hand it out. A load that
 * followed one of the stores to a side table would have to wait for that address. */
struct top_slot {
    uintptr_t *place, start;
    size_t bytes, granule;
    _Atomic uint8_t *states;
};

static inline struct top_slot bin_look(const struct bin *bin)
{
    uintptr_t *place = bin->top - 1;
    return (struct top_slot){place, *place, bin->slot_bytes, granule_index(*place), heap.states};
}

static inline void *bin_take(struct bin *bin, struct top_slot slot)
{
    bin->top = slot.place;
    ASSERT(!slot_state(slot.start) && range_size(slot_around(slot.start)) == slot.bytes);
    if (slot.bytes > 2 * SMALLEST_SLOT)
        return hand_out_long_slot(slot.start, slot.bytes);
    if (SERVES_LIBGC && slot.bytes < SMALLEST_SLOT) {
        memset((void *)slot.start, 0, GRANULE_BYTES);
    } else {
        memset((void *)slot.start, 0, SMALLEST_SLOT);
        memset((char *)slot.start + slot.bytes - SMALLEST_SLOT, 0, SMALLEST_SLOT);
    }
    atomic_signal_fence(memory_order_release); /* no scan sees a block with the old contents */
    atomic_store_explicit(&slot.states[slot.granule], allocated_state(slot.start),
                          memory_order_relaxed);
    return (void *)slot.start;
}

static inline void *bin_allocate(struct bin *bin)
{
    return bin_take(bin, bin_look(bin));
}

static inline bool bin_is_full(const struct bin *bin)
{
    return (uintptr_t)bin->top >= (uintptr_t)bin->limit;
}

static inline void bin_free(struct bin *bin, uintptr_t block)
{
    uintptr_t *top = bin->top;
    slot_set_state(block, 0);
    atomic_signal_fence(memory_order_release); /* both pair with cache_mark */
    *top = block;
    atomic_signal_fence(memory_order_release);
    bin->top = top + 1;
}

static inline bool cache_is_prepared(const struct cache *cache)
{
    return cache->is_prepared;
}

/* Makes a zeroed cache ready, and leaves a ready one alone. */
void cache_prepare(struct cache *cache, enum cache_use use);

static inline void cache_shut_fast_paths(void)
{
    current_bins = &no_bins;
}

static inline bool cache_fast_paths_are_shut(void)
{
    return current_bins == &no_bins;
}

static inline void cache_open_fast_paths(struct cache *own)
{
    current_bins = own->use != CACHE_FOR_SLOW_PATHS ? &own->bins : &no_bins;
}

/* For a cache that has just been flushed. */
static inline void cache_keep_for_slow_paths(struct cache *own)
{
    own->use = CACHE_FOR_SLOW_PATHS;
    cache_shut_fast_paths();
}

/* First fills an empty bin halfway. Returns NULL when there is no memory. */
void *cache_allocate(struct cache *cache, unsigned class);
size_t cache_refill_bytes(const struct cache *cache, unsigned class);

/* Frees a small block. A full bin first gives its older half back to the spans. */
void cache_free(struct cache *cache, uintptr_t block);

/* Gives back the slots, and the room too. */
void cache_flush(struct cache *cache);
size_t cache_bytes(const struct cache *cache);

/* For any thread: the most that all caches together could hold now. */
size_t caches_room(void);

/* Marks the waiting slots, so that a block made from one survives the coming sweep. For the
 * marker, while the owner is stopped. If births are black, further slots come by cache_free. */
void cache_mark(struct cache *cache);

/* For the checking build, likewise. */
void cache_check(const struct cache *cache);

#endif
