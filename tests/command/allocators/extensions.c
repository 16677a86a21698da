/* The functions that jemalloc, tcmalloc and mimalloc have beside malloc's, mixed with malloc's. */
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "lose.h"

/* Those of the allocators that are not linked are NULL. */
#define WEAK __attribute__((weak))
WEAK void *mallocx(size_t size, int flags), *rallocx(void *block, size_t size, int flags);
WEAK void dallocx(void *block, int flags), sdallocx(void *block, size_t size, int flags);
WEAK size_t sallocx(const void *block, int flags), nallocx(size_t size, int flags);
WEAK size_t xallocx(void *block, size_t size, size_t extra, int flags);
WEAK void *tc_malloc(size_t size), *tc_realloc(void *block, size_t size), *tc_valloc(size_t size);
WEAK void tc_free(void *block), tc_free_sized(void *block, size_t size);
WEAK size_t tc_malloc_size(void *block), MallocExtension_GetAllocatedSize(const void *block);
WEAK void *mi_malloc(size_t size), *mi_realloc(void *block, size_t size);
WEAK void *mi_realloc_aligned_at(void *block, size_t size, size_t alignment, size_t offset);
WEAK void *mi_heap_new(void), *mi_heap_realloc(void *heap, void *block, size_t size);
WEAK bool mi_heap_contains_block(void *heap, const void *block);
WEAK void mi_free(void *block);
WEAK size_t mi_usable_size(const void *block);

enum { SIZE = 100, LARGER = 5000 };

static void *marked(void *block)
{
    CHECK(block);
    return memset(block, 'm', SIZE);
}

static void *still_marked(void *block)
{
    CHECK(block && memchr(block, 'm', 1) && memcmp(block, (char *)block + 1, SIZE - 1) == 0);
    return block;
}

/* For a block that only the allocator itself can make. */
static void give_to_malloc(void *block)
{
    CHECK(malloc_usable_size(marked(block)) >= SIZE);
    free(still_marked(realloc(block, LARGER)));
}

static void mix_jemalloc(void)
{
    enum { ALIGN_4096 = 12, FIRST_ARENA = 1 << 20 };
    sdallocx(malloc(SIZE), SIZE, 0);
    dallocx(strdup("made by libc"), 0);
    void *block = marked(malloc(SIZE));
    CHECK(nallocx(SIZE, 0) >= SIZE && sallocx(block, 0) >= nallocx(SIZE, 0));
    CHECK(xallocx(block, SIZE, 0, 0) == malloc_usable_size(block));
    block = still_marked(rallocx(block, LARGER, ALIGN_4096));
    CHECK((uintptr_t)block % 4096 == 0);
    dallocx(still_marked(rallocx(block, 2 * LARGER, FIRST_ARENA)), 0);
    give_to_malloc(mallocx(SIZE, FIRST_ARENA));
}

static void mix_tcmalloc(void)
{
    tc_free(strdup("made by libc"));
    tc_free_sized(malloc(SIZE), SIZE);
    void *block = still_marked(tc_realloc(marked(malloc(SIZE)), LARGER));
    CHECK(tc_malloc_size(block) >= LARGER && MallocExtension_GetAllocatedSize(block) >= LARGER);
    CHECK(!tc_realloc(block, 0));
    give_to_malloc(tc_valloc(SIZE));
}

static void mix_mimalloc(void)
{
    mi_free(strdup("made by libc"));
    void *block = still_marked(mi_realloc(marked(malloc(SIZE)), LARGER));
    CHECK(mi_usable_size(block) >= LARGER);
    block = still_marked(mi_realloc_aligned_at(block, 2 * LARGER, 256, 16));
    CHECK(((uintptr_t)block + 16) % 256 == 0);
    mi_free(block);
    void *heap = mi_heap_new();
    mi_free(still_marked(mi_heap_realloc(heap, marked(malloc(SIZE)), LARGER)));
    block = mi_heap_realloc(heap, NULL, SIZE);
    CHECK(mi_heap_contains_block(heap, block));
    give_to_malloc(block);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && !!mallocx + !!tc_malloc + !!mi_malloc == 1);
    (mallocx ? mix_jemalloc : tc_malloc ? mix_tcmalloc : mix_mimalloc)();
    for (long count = count_in(argv); count--;)
        lose(mallocx ? mallocx(LOST_BYTES, 0) : (tc_malloc ? tc_malloc : mi_malloc)(LOST_BYTES));
    return 0;
}
