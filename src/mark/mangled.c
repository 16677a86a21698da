#include "mark/mangled.h"

#include "arch/peek.h"
#include "glibc/mangling.h"

_Static_assert(MANGLING_ROTATION == WORD_BITS - ADDRESS_BITS,
               "the low bits are those that are zero");
_Static_assert(JUMP_BUFFER_DISTANCE + sizeof(uintptr_t) <= PEEK_OVERLAP,
               "one scan sees both words");

static uintptr_t guard;

void mangled_init(void)
{
    guard = mangling_guard();
}

uint16_t mangled_signature(void)
{
    return (uint16_t)(guard >> ADDRESS_BITS);
}

static bool read_unmangled(uintptr_t place, uintptr_t *word)
{
    const bool is_readable = peek_word(place, word);
    *word = mangling_undo(*word, guard);
    return is_readable;
}

void mangled_scan(struct range range, struct range places, candidate_visitor visit, void *data)
{
    places = range_intersect(places, (struct range){range.start, range.end - sizeof guard + 1});
    for (uintptr_t place = places.start, word; place < places.end; place++) {
        if (!read_unmangled(place, &word) || word != without_tag(word))
            continue;
        if (heap_contains(word))
            visit((struct candidate){word}, data);
        if (place - range.start >= JUMP_BUFFER_DISTANCE &&
            read_unmangled(place - JUMP_BUFFER_DISTANCE, &word) && word != without_tag(word) &&
            heap_contains(without_tag(word)))
            visit((struct candidate){without_tag(word)}, data);
    }
}
