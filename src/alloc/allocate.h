/* The slow paths of allocation; start/malloc.h has the fast ones. Blocks come zeroed, but for
 * alloc/perturb.h. Failure gives NULL and ENOMEM, once a collection has been tried; otherwise errno
 * is left alone.
 *
 * For any of the program's threads. `self` is its record, or NULL if there was no memory for one.
 * `caller` is the return address of the program's call. */
#ifndef GLEANER_ALLOC_ALLOCATE_H
#define GLEANER_ALLOC_ALLOCATE_H

#include "sites/site.h"
#include "threads/thread.h"

/* What a slow path begins with: it lets a waiting pause happen, and opens the fast paths. */
void allocate_enter(struct thread *self);

/* `alignment` is a power of two. */
void *allocate_slowly(struct thread *self, size_t size, size_t alignment, struct origin origin);

/* These are zeroed whatever alloc/perturb.h says. */
void *allocate_of_kind(struct thread *self, enum block_kind kind, size_t size,
                       struct origin origin);

/* The bin of a free unit is always full, and so the state of a bare one is never read. */
static inline bool release_quickly(uintptr_t address)
{
    if (UNLIKELY(!heap_contains(address)))
        return false;
    struct bin *bin = &current_bins->of[unit_at(address).class];
    if (UNLIKELY(bin_is_full(bin)) || UNLIKELY(!span_has_block_at(address)))
        return false;
    bin_free(bin, address);
    return true;
}

/* Takes any address at all. `caller` is 0 if the contents have moved to another block. */
void release_slowly(struct thread *self, uintptr_t address, uintptr_t caller);

/* For a pointer that is not NULL, and a size that is not 0. Failure leaves the block whole. */
void *reallocate_slowly(struct thread *self, void *pointer, size_t size, struct origin origin);

/* Takes any pointer at all. */
size_t usable_size(const void *pointer);

/* Bytes that the program holds, or that wait in the caches of other threads. */
size_t allocated_bytes(struct thread *self);

#endif
