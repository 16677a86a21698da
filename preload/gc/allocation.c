/* libgc's functions that make, free and look up blocks. */
#include <errno.h>
#include <string.h>

#include "enter.h"

#include "gc/blocks.h"

static __attribute__((noinline)) void *allocate_slowly_as(struct layout layout, size_t size)
{
    return blocks_allocate(gc_enter(), &layout, size, BLOCK_ALIGNMENT);
}

static __attribute__((noinline)) void *allocate_common_slowly(enum block_kind kind, size_t size)
{
    return allocate_slowly_as((struct layout){.kind = kind}, size);
}

static inline void *allocate_common(enum block_kind kind, size_t size)
{
    struct bin *bin = blocks_bin_for(kind, size);
    return LIKELY(bin) ? bin_allocate(bin) : allocate_common_slowly(kind, size);
}

void *GC_malloc(size_t size)
{
    return allocate_common(KIND_GUEST_PLAIN, size);
}

void *GC_malloc_atomic(size_t size)
{
    return allocate_common(KIND_GUEST_LEAF, size);
}

void *GC_malloc_kind(size_t size, int kind)
{
    if (kind == GC_I_NORMAL || kind == GC_I_PTRFREE)
        return allocate_common(kind == GC_I_NORMAL ? KIND_GUEST_PLAIN : KIND_GUEST_LEAF, size);
    return allocate_slowly_as(layout_of_kind(kind), size);
}

void *GC_malloc_uncollectable(size_t size)
{
    return allocate_slowly_as(layout_of_kind(GC_KIND_UNCOLLECTABLE), size);
}

void *GC_malloc_atomic_uncollectable(size_t size)
{
    return allocate_slowly_as(layout_of_kind(GC_KIND_ATOMIC_UNCOLLECTABLE), size);
}

void *GC_generic_malloc_uncollectable(size_t size, int kind)
{
    struct layout layout = layout_of_kind(kind);
    layout.is_uncollectable = true;
    return allocate_slowly_as(layout, size);
}

void *GC_malloc_explicitly_typed(size_t size, GC_descr descriptor)
{
    return allocate_slowly_as(layout_of_typed(descriptor), size);
}

/* A promise to keep a pointer near the start is of no use to us. */
#define SAME_AS(function) __attribute__((alias(#function)))
void *GC_malloc_ignore_off_page(size_t size) SAME_AS(GC_malloc);
void *GC_malloc_stubborn(size_t size) SAME_AS(GC_malloc);
void *GC_malloc_atomic_ignore_off_page(size_t size) SAME_AS(GC_malloc_atomic);
void *GC_malloc_kind_global(size_t size, int kind) SAME_AS(GC_malloc_kind);
void *GC_generic_malloc(size_t size, int kind) SAME_AS(GC_malloc_kind);
void *GC_generic_malloc_ignore_off_page(size_t size, int kind) SAME_AS(GC_malloc_kind);
void *GC_generic_or_special_malloc(size_t size, int kind) SAME_AS(GC_malloc_kind);
void *GC_malloc_explicitly_typed_ignore_off_page(size_t size, GC_descr descriptor)
    SAME_AS(GC_malloc_explicitly_typed);

void *GC_calloc_explicitly_typed(size_t count, size_t element_bytes, GC_descr descriptor)
{
    size_t size;
    if (__builtin_mul_overflow(count, element_bytes, &size))
        size = SIZE_MAX;
    return allocate_slowly_as(layout_of_array(descriptor, element_bytes), size);
}

void *GC_memalign(size_t alignment, size_t size)
{
    size_t power = BLOCK_ALIGNMENT;
    while (power < alignment && power < HEAP_CAPACITY)
        power *= 2;
    return blocks_allocate(gc_enter(), &(struct layout){.kind = KIND_GUEST_PLAIN}, size, power);
}

int GC_posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof *result || (alignment & (alignment - 1)))
        return EINVAL;
    void *block = GC_memalign(alignment, size);
    if (block)
        *result = block;
    return block ? 0 : ENOMEM;
}

void GC_generic_malloc_many(size_t size, int kind, void **list)
{
    const struct layout layout = layout_of_kind(kind);
    blocks_allocate_many(gc_enter(), &layout, size, list);
}

void *GC_malloc_many(size_t size)
{
    void *list;
    gc_enter();
    GC_generic_malloc_many(min_size(size, HEAP_CAPACITY) + gc_settings.extra_bytes, GC_I_NORMAL,
                           &list);
    return list;
}

char *GC_strndup(const char *string, size_t most)
{
    const size_t length = strnlen(string, most);
    char *copy = GC_malloc_atomic(length + 1);
    if (copy)
        *(char *)mempcpy(copy, string, length) = 0;
    return copy;
}

char *GC_strdup(const char *string)
{
    return string ? GC_strndup(string, strlen(string)) : NULL;
}

void GC_free(void *block)
{
    if (block)
        blocks_free(gc_enter(), block);
}

void *GC_realloc(void *block, size_t size)
{
    if (!block)
        return GC_malloc(size);
    if (size)
        return blocks_reallocate(gc_enter(), block, size);
    GC_free(block);
    return NULL;
}

void *GC_base(void *address)
{
    return (void *)blocks_base((uintptr_t)address);
}

size_t GC_size(const void *block)
{
    return blocks_size((uintptr_t)block);
}

int GC_is_heap_ptr(const void *address)
{
    return blocks_share_span_with((uintptr_t)address);
}

int GC_get_kind_and_size(const void *block, size_t *size)
{
    const uintptr_t base = blocks_base((uintptr_t)block);
    if (!base)
        gc_fail("GC_get_kind_and_size was given no block of libgc's");
    if (size)
        *size = blocks_size(base);
    const struct layout layout = layout_of_block(base);
    return layout_kind_number(&layout);
}
