/* The malloc family, with glibc's answers to odd arguments. A program that wraps these reaches
 * them by glibc's second names for them, which begin with __libc_. */
#include <malloc.h>
#include <stdlib.h>

#include "interpose.h"

#include "alloc/perturb.h"
#include "alloc/room.h"
#include "spans/units.h"
#include "start/malloc.h"

/* An impossible size in place of one that overflows. */
static size_t product(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

ENTRY_POINT_PART void *resize(void *block, size_t size)
{
    if (!block)
        return allocate(size);
    if (size)
        return reallocate(block, size);
    release(block);
    return NULL;
}

/* glibc rounds an alignment up to a power of two. */
ENTRY_POINT_PART void *allocate_on(size_t alignment, size_t size)
{
    if (alignment <= BLOCK_ALIGNMENT)
        return allocate(size);
    if (alignment > SIZE_MAX / 2 + 1) {
        errno = EINVAL;
        return NULL;
    }
    return allocate_aligned(size, (size_t)1 << (WORD_BITS - __builtin_clzl(alignment - 1)));
}

EXPORT void *malloc(size_t size)
{
    return allocate(size);
}
ALIAS(__libc_malloc, malloc);

EXPORT void free(void *block)
{
    release(block);
}
ALIAS(cfree, free);
ALIAS(__libc_free, free);

EXPORT void *calloc(size_t count, size_t size)
{
    return allocate_zeroed(product(count, size));
}
ALIAS(__libc_calloc, calloc);

EXPORT void *realloc(void *block, size_t size)
{
    return resize(block, size);
}
ALIAS(__libc_realloc, realloc);

/* Through the exported name, as in glibc, for a program that brings a realloc of its own. */
EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    return realloc(block, product(count, size));
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return allocate_on(alignment, size);
}
ALIAS(aligned_alloc, memalign);
ALIAS(__libc_memalign, memalign);

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *block = allocate_on(alignment, size);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

EXPORT void *valloc(size_t size)
{
    return allocate_on(PAGE_BYTES, size);
}
ALIAS(__libc_valloc, valloc);

EXPORT void *pvalloc(size_t size)
{
    return allocate_on(PAGE_BYTES, size < HEAP_CAPACITY ? align_up(size, PAGE_BYTES) : size);
}
ALIAS(__libc_pvalloc, pvalloc);

EXPORT size_t malloc_usable_size(void *block)
{
    library_enter();
    return usable_size(block);
}

/* No other parameter means anything here. Other threads follow at their next slow path. */
EXPORT int mallopt(int parameter, int value)
{
    if (parameter == M_PERTURB) {
        struct thread *self = library_enter();
        perturb_set((uint8_t)value);
        allocate_enter(self);
    }
    return 1;
}
ALIAS(__libc_mallopt, mallopt);

EXPORT int malloc_trim(size_t padding)
{
    (void)padding;
    return trim_memory(library_enter());
}

static struct mallinfo2 usage(void)
{
    const size_t used = allocated_bytes(library_enter()), total = heap.extent;
    return (struct mallinfo2){
        .arena = total, .uordblks = used, .fordblks = total - used, .keepcost = units_idle_bytes()};
}

EXPORT struct mallinfo2 mallinfo2(void)
{
    return usage();
}

EXPORT struct mallinfo mallinfo(void)
{
    const struct mallinfo2 wide = usage();
    return (struct mallinfo){.arena = (int)wide.arena,
                             .uordblks = (int)wide.uordblks,
                             .fordblks = (int)wide.fordblks,
                             .keepcost = (int)wide.keepcost};
}
ALIAS(__libc_mallinfo, mallinfo);
