/* The malloc family on Boehm's collector, for `gleaner compare`. free is honoured.
 * A thread that may not call libgc is served by glibc, whose heap is a root like any mapping. */
#include <errno.h>
#include <malloc.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libgc.h"
#include "registry.h"
#include "roots.h"

void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

/* Whether the program may hold a block that GC_free cannot take: glibc's, or an aligned address
 * inside one of libgc's. Until then free need not look a block up. */
static _Atomic bool mixed;

static bool is_plain(void)
{
    return __builtin_expect(standing == STANDING_REGISTERED && !mixed, true);
}

static void *or_no_memory(void *block)
{
    if (!block)
        errno = ENOMEM;
    return block;
}

static void *allocate_outside(size_t size)
{
    /* What libc allocates on libgc's behalf never reaches the program. */
    if (standing != STANDING_INSIDE) {
        mixed = true;
        roots_expect_strangers();
    }
    return __libc_calloc(1, size);
}

/* The version passes over an allocator that the program links, which would come before glibc. */
static size_t size_outside(void *block)
{
    static void *_Atomic found;
    if (!found)
        found = dlvsym(RTLD_NEXT, "malloc_usable_size", "GLIBC_2.2.5");
    return (__extension__(size_t(*)(void *))(void *) found)(block);
}

/* The block is zero. */
static void *allocate(size_t size)
{
    if (__builtin_expect(standing == STANDING_REGISTERED, true) || registry_settle())
        return size > PTRDIFF_MAX ? or_no_memory(NULL) : or_no_memory(GC_malloc(size));
    return allocate_outside(size);
}

/* NULL for a block of glibc's. */
static char *collected_base(void *block)
{
    return GC_is_init_called() ? GC_base(block) : NULL;
}

EXPORT void *malloc(size_t size)
{
    return allocate(size);
}

EXPORT void *calloc(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? or_no_memory(NULL) : allocate(total);
}

EXPORT void free(void *block)
{
    if (is_plain()) {
        GC_free(block);
        return;
    }
    char *base = collected_base(block);
    if (!base)
        __libc_free(block);
    else if (registry_settle())
        GC_free(base);
}

EXPORT size_t malloc_usable_size(void *block)
{
    char *base = collected_base(block);
    if (!base)
        return size_outside(block);
    /* libgc pads each block by a byte for pointers just past its end, and may not scan that word.
     */
    return GC_size(base) - (size_t)((char *)block - base) - 1;
}

EXPORT void *realloc(void *block, size_t size)
{
    if (!block)
        return allocate(size);
    if (!size) {
        free(block);
        return NULL;
    }
    if (size > PTRDIFF_MAX)
        return or_no_memory(NULL);
    if (is_plain() || (registry_settle() && collected_base(block) == block))
        return or_no_memory(GC_realloc(block, size));

    void *moved = allocate(size);
    if (moved) {
        size_t old_size = malloc_usable_size(block);
        memcpy(moved, block, old_size < size ? old_size : size);
        free(block);
    }
    return moved;
}

/* GC_memalign also returns an address inside a block, but refuses alignments above a page. */
EXPORT void *memalign(size_t alignment, size_t size)
{
    if (alignment <= alignof(max_align_t))
        return allocate(size);
    if (alignment > SIZE_MAX / 2 + 1) {
        errno = EINVAL;
        return NULL;
    }
    if (alignment > PTRDIFF_MAX / 2 || size > PTRDIFF_MAX / 2)
        return or_no_memory(NULL);
    mixed = true;
    if (!registry_settle())
        return __libc_memalign(alignment, size);

    /* glibc rounds the alignment up to a power of two. */
    const uintptr_t mask = UINTPTR_MAX >> __builtin_clzl(alignment - 1);
    char *base = allocate(size + mask);
    return base ? base + (-(uintptr_t)base & mask) : NULL;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *block = memalign(alignment, size);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

EXPORT void *valloc(size_t size)
{
    return memalign((size_t)getpagesize(), size);
}

EXPORT void *pvalloc(size_t size)
{
    const size_t page = (size_t)getpagesize();
    return memalign(page, size > PTRDIFF_MAX ? size : (size + page - 1) / page * page);
}
