#include "runtime/stray.h"

#include "base/report.h"
#include "heap/heap.h"
#include "runtime/binding.h"
#include "runtime/rival.h"
#include "syscalls/look.h"
#include "world/mappings.h"

/* glibc keeps two words before a block: the size of the chunk before, and its own with flags. */
enum { CHUNK_HEADER = 16, PREVIOUS_IN_USE = 1, OWN_MAPPING = 2, OTHER_ARENA = 4, CHUNK_FLAGS = 7 };
#define ARENA_HEAP_BYTES (64 * MIB)

static bool libc_has_allocated(void)
{
    static atomic_bool known;
    if (!known) {
        struct mallinfo usage = binding_libc_mallinfo();
        known = usage.arena || usage.hblks;
    }
    return known;
}

static bool read_word(uintptr_t address, uintptr_t *word)
{
    return look_copy_in(word, address, sizeof *word);
}

/* An arena's heap is aligned to its greatest size, and has its present size in its third word. */
static struct range libc_heap_around(uintptr_t chunk, uintptr_t flags)
{
    uintptr_t start = align_down(chunk, ARENA_HEAP_BYTES), size = 0;
    if (!(flags & OTHER_ARENA))
        return mappings_break();
    return range_at(start, read_word(start + 2 * sizeof size, &size) ? size : 0);
}

static size_t libc_size(uintptr_t address)
{
    if (address % CHUNK_HEADER || heap_contains(address) || !libc_has_allocated())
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
    struct range arena = libc_heap_around(chunk, header);
    bool in_use = range_contains(arena, chunk) && range_contains(arena, chunk + size) &&
                  read_word(chunk + size + sizeof before, &next) && (next & PREVIOUS_IN_USE);
    return in_use ? size - sizeof before : 0;
}

size_t stray_size(uintptr_t address)
{
    const size_t size = libc_size(address);
    return size ? size : rival_size(address);
}

enum misuse { MISUSE_DOUBLE, MISUSE_INTERIOR, MISUSE_WILD, MISUSE_KINDS };

static enum misuse classify(uintptr_t address)
{
    if (!heap_contains(address))
        return MISUSE_WILD;
    uintptr_t slot = slot_around(address).start;
    return address != slot && (slot_state(slot) || address % BLOCK_ALIGNMENT) ? MISUSE_INTERIOR
                                                                              : MISUSE_DOUBLE;
}

static void report_misuse(uintptr_t address, const char *caller)
{
    static const char *const descriptions[MISUSE_KINDS] = {
        [MISUSE_DOUBLE] = "double free: the block has been freed already",
        [MISUSE_INTERIOR] = "interior free: the pointer is not the start of a block",
        [MISUSE_WILD] = "wild free: the pointer did not come from malloc",
    };
    static atomic_bool reported[MISUSE_KINDS];
    enum misuse kind = classify(address);
    if (atomic_exchange(&reported[kind], true))
        return;
    struct text message = TEXT(256);
    text_add(&message, caller);
    text_add(&message, "(");
    text_add_address(&message, address);
    text_add(&message, "): ");
    text_add(&message, descriptions[kind]);
    text_add(&message, "; ignored, as any more of this kind will be");
    report(message.bytes);
}

void stray_release(uintptr_t address, const char *caller)
{
    if (libc_size(address))
        binding_libc_free((void *)address);
    else if (!rival_release(address))
        report_misuse(address, caller);
}

void stray_move(uintptr_t address, void *target, size_t size)
{
    size_t known = stray_size(address);
    if (heap_contains(address) && slot_around(address).end > address)
        known = slot_around(address).end - address;
    const struct range readable =
        look_readable_part(range_at(address, known ? min_size(known, size) : size));
    look_copy_in(target, address, range_size(readable));
    stray_release(address, "realloc");
}
