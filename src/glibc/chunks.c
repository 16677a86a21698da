/* glibc keeps two words before a block: the size of the chunk before, and its own with flags. */
#include "glibc/chunks.h"

#include "arch/peek.h"
#include "os/memory.h"

enum { CHUNK_HEADER = 16, PREVIOUS_IN_USE = 1, OWN_MAPPING = 2, OTHER_ARENA = 4, CHUNK_FLAGS = 7 };
#define ARENA_HEAP_BYTES (64 * MIB)

static bool read_word(uintptr_t address, uintptr_t *word)
{
    return address % sizeof *word == 0 && os_page_is_readable(align_down(address, PAGE_BYTES)) &&
           peek_word(address, word);
}

/* An arena's heap is aligned to its greatest size, and has its present size in its third word. */
static struct range heap_around(uintptr_t chunk, uintptr_t flags, struct range main_heap)
{
    uintptr_t start = align_down(chunk, ARENA_HEAP_BYTES), size = 0;
    if (!(flags & OTHER_ARENA))
        return main_heap;
    return range_at(start, read_word(start + 2 * sizeof size, &size) ? size : 0);
}

size_t chunk_usable_size(uintptr_t address, struct range main_heap)
{
    if (address % CHUNK_HEADER)
        return 0;
    uintptr_t chunk = address - CHUNK_HEADER, before = 0, header = 0, next = 0;
    if (!read_word(chunk, &before) || !read_word(chunk + sizeof before, &header))
        return 0;
    const size_t size = header & ~(uintptr_t)CHUNK_FLAGS;
    if (size < 2 * CHUNK_HEADER || size % CHUNK_HEADER || size >> ADDRESS_BITS)
        return 0;
    if (header & OWN_MAPPING) {
        struct range mapping = {chunk - before, chunk + size};
        bool whole = (mapping.start | mapping.end) % PAGE_BYTES == 0 && os_is_mapped(mapping);
        return whole ? size - CHUNK_HEADER : 0;
    }
    struct range arena = heap_around(chunk, header, main_heap);
    bool in_use = range_contains(arena, chunk) && range_contains(arena, chunk + size) &&
                  read_word(chunk + size + sizeof before, &next) && (next & PREVIOUS_IN_USE);
    return in_use ? size - sizeof before : 0;
}
