/* Allocation as the program knows it, for any of its threads: the fast paths, and the way from them
 * to those of alloc/allocate.h, which need the library to have started. */
#ifndef GLEANER_START_MALLOC_H
#define GLEANER_START_MALLOC_H

#include "alloc/allocate.h"
#include "profile/sampler.h"
#include "sites/site.h"
#include "start/startup.h"

/* A function with this is inlined into the one that the program calls, so that CALLER there is the
 * program's return address. */
#define ENTRY_POINT_PART static inline __attribute__((always_inline))
#define CALLER ((uintptr_t)__builtin_return_address(0))
#define ORIGIN ((struct origin){CALLER, (uintptr_t)__builtin_dwarf_cfa()})

void *malloc_slowly(size_t size, size_t alignment, struct origin origin);
void *malloc_and_adopt(struct bin *bin, size_t size, struct origin origin);
void *malloc_of_kind(enum block_kind kind, size_t size, struct origin origin);
void *realloc_slowly(void *pointer, size_t size, struct origin origin);
void free_slowly(uintptr_t address, uintptr_t caller);

/* `alignment` is a power of two. */
ENTRY_POINT_PART void *allocate_aligned(size_t size, size_t alignment)
{
    return malloc_slowly(size, alignment, ORIGIN);
}

ENTRY_POINT_PART void *allocate_by_slow_path(size_t size, bool must_be_zeroed)
{
    return must_be_zeroed ? malloc_of_kind(KIND_PLAIN, size, ORIGIN)
                          : allocate_aligned(size, BLOCK_ALIGNMENT);
}

/* The slot gets its key before it leaves the bin, unless the site takes a search or a sample is
 * due. */
ENTRY_POINT_PART void *allocate_plain(size_t size, bool must_be_zeroed)
{
    if (UNLIKELY(size > LARGEST_SMALL_BLOCK))
        return allocate_by_slow_path(size, must_be_zeroed);
    const unsigned class = class_for(size);
    struct bin *bin = current_bins->of + class;
    if (UNLIKELY(bin_is_empty(bin)))
        return allocate_by_slow_path(size, must_be_zeroed);
    const struct top_slot slot = bin_look(bin);
    _Atomic uint16_t *keys = sites.keys;
    if (LIKELY(keys)) {
        site_number site;
        if (UNLIKELY(!site_try_finding(ORIGIN, class, &site) ||
                     !sampler_passes(site, bin->slot_bytes)))
            return malloc_and_adopt(bin, size, ORIGIN);
        atomic_store_explicit(&keys[slot.granule], site, memory_order_relaxed);
    }
    return bin_take(bin, slot);
}

ENTRY_POINT_PART void *allocate(size_t size)
{
    return allocate_plain(size, false);
}

ENTRY_POINT_PART void *allocate_zeroed(size_t size)
{
    return allocate_plain(size, true);
}

/* Takes any pointer at all. */
ENTRY_POINT_PART void release(void *pointer)
{
    if (!release_quickly((uintptr_t)pointer) && pointer)
        free_slowly((uintptr_t)pointer, CALLER);
}

/* For a pointer that is not NULL, and a size that is not 0. Failure leaves the block whole. */
ENTRY_POINT_PART void *reallocate(void *pointer, size_t size)
{
    return realloc_slowly(pointer, size, ORIGIN);
}

#endif
