/* An allocator that never reuses anything. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "pool.h"

enum { HEADER = 16 };

static _Alignas(HEADER) char pool[1 << 22];
static atomic_size_t used;

bool pool_holds(const void *block)
{
    return (const char *)block >= pool && (const char *)block < pool + sizeof pool;
}

static void *take(size_t size)
{
    const size_t footprint = (size + 2 * HEADER - 1) / HEADER * HEADER;
    const size_t end = atomic_fetch_add(&used, footprint) + footprint;
    return size < sizeof pool && end <= sizeof pool
               ? (char *)memcpy(pool + end - footprint, &size, sizeof size) + HEADER
               : NULL;
}

void *malloc(size_t size)
{
    return take(size);
}

void *calloc(size_t count, size_t size)
{
    return take(count * size);
}

void *realloc(void *old, size_t size)
{
    const size_t old_size = old ? *(size_t *)((char *)old - HEADER) : 0;
    void *block = take(size);
    return block && old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

void free(void *block)
{
    (void)block;
}
