/* Allocation as the program knows it. Blocks come zeroed. Failure gives NULL and ENOMEM, once a
 * collection has been tried; otherwise errno is left alone. For any of the program's threads. */
#ifndef GLEANER_RUNTIME_ALLOCATE_H
#define GLEANER_RUNTIME_ALLOCATE_H

#include "heap/cache.h"

/* `alignment` is a power of two. */
void *allocate_aligned(size_t size, size_t alignment);
void release_slowly(uintptr_t address);

static inline void *allocate(size_t size)
{
    if (LIKELY(size <= LARGEST_SMALL_BLOCK)) {
        struct bin *bin = &current_bins->of[class_for(size)];
        if (LIKELY(!bin_is_empty(bin)))
            return bin_allocate(bin);
    }
    return allocate_aligned(size, BLOCK_ALIGNMENT);
}

/* Takes any pointer at all. */
static inline void release(void *pointer)
{
    const uintptr_t address = (uintptr_t)pointer;
    if (LIKELY(heap_is_block(address))) {
        struct bin *bin = &current_bins->of[unit_at(address).class];
        if (LIKELY(!bin_is_full(bin))) {
            bin_free(bin, address);
            return;
        }
    }
    if (address)
        release_slowly(address);
}

/* For a pointer that is not NULL, and a size that is not 0. Failure leaves the block whole. */
void *reallocate(void *pointer, size_t size);

size_t usable_size(const void *pointer);

/* Bytes that the program holds, or that wait in the caches of other threads. */
size_t allocated_bytes(void);

/* Gives free memory back to the kernel. Returns whether there was any. */
bool trim(void);

#endif
