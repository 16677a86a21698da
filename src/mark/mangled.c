#include "mark/mangled.h"

#include "os/peek.h"

enum { ROTATION = 17, FROM_RBP_TO_RSP = 5 * sizeof(uintptr_t) };
_Static_assert(ROTATION == WORD_BITS - ADDRESS_BITS, "the low bits are those that are zero");
_Static_assert(FROM_RBP_TO_RSP + sizeof(uintptr_t) <= PEEK_OVERLAP, "one scan sees both words");

static uintptr_t guard;

void mangled_init(void)
{
    guard = os_pointer_guard();
}

uint16_t mangled_signature(void)
{
    return (uint16_t)(guard >> ADDRESS_BITS);
}

static bool read_unmangled(uintptr_t place, uintptr_t *word)
{
    const bool is_readable = os_peek_word(place, word);
    *word = (*word >> ROTATION | *word << (WORD_BITS - ROTATION)) ^ guard;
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
        if (place - range.start >= FROM_RBP_TO_RSP &&
            read_unmangled(place - FROM_RBP_TO_RSP, &word) && word != without_tag(word) &&
            heap_contains(without_tag(word)))
            visit((struct candidate){without_tag(word)}, data);
    }
}
