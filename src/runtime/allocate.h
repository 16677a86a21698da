/* Allocation as the program knows it. Blocks come zeroed. Failure gives NULL and ENOMEM, once a
 * collection has been tried; otherwise errno is left alone. For any of the program's threads. */
#ifndef GLEANER_RUNTIME_ALLOCATE_H
#define GLEANER_RUNTIME_ALLOCATE_H

#include "heap/cache.h"

struct thread;

/* What takes this into the function that the program called can tell where it was called from. */
#define ENTRY_POINT_PART static inline __attribute__((always_inline))
#define CALLER ((uintptr_t)__builtin_return_address(0))

void *allocate_slowly(size_t size, size_t alignment, uintptr_t caller);
void *allocate_of_kind(enum block_kind kind, size_t size, uintptr_t caller);
void release_slowly(uintptr_t address, uintptr_t caller); /* 0 if the contents have moved */
void *reallocate_for(void *pointer, size_t size, uintptr_t caller);

/* `alignment` is a power of two. */
ENTRY_POINT_PART void *allocate_aligned(size_t size, size_t alignment)
{
    return allocate_slowly(size, alignment, CALLER);
}

ENTRY_POINT_PART void *allocate(size_t size)
{
    if (LIKELY(size <= LARGEST_SMALL_BLOCK)) {
        struct bin *bin = &current_bins->of[class_for(size)];
        if (LIKELY(!bin_is_empty(bin)))
            return bin_allocate(bin);
    }
    return allocate_aligned(size, BLOCK_ALIGNMENT);
}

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

/* Takes any pointer at all. */
ENTRY_POINT_PART void release(void *pointer)
{
    if (!release_quickly((uintptr_t)pointer) && pointer)
        release_slowly((uintptr_t)pointer, CALLER);
}

/* For a pointer that is not NULL, and a size that is not 0. Failure leaves the block whole. */
ENTRY_POINT_PART void *reallocate(void *pointer, size_t size)
{
    return reallocate_for(pointer, size, CALLER);
}

/* What a slow path begins with, which lets a waiting pause happen. NULL if there is no memory. */
struct thread *allocate_enter(void);

size_t usable_size(const void *pointer);

/* Bytes that the program holds, or that wait in the caches of other threads. */
size_t allocated_bytes(void);

/* Gives free memory back to the kernel. Returns whether there was any. */
bool trim(void);

/* Unmaps all the free memory that it can, for a program that has met one of the kernel's limits or
 * has just set one. It may wait for a cycle. Returns whether a call that failed may now succeed.
 * A signal handler may call it. */
bool give_back_memory(struct thread *self);

/* The same before mlockall, after which the heap grows in small steps. Not for signal handlers. */
void prepare_for_locking(struct thread *self);

#endif
