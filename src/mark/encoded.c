#include "mark/encoded.h"

enum { DIGIT_BITS = 30 };

struct encoded encoded;

void encoded_init(bool is_wanted)
{
    encoded = (struct encoded){is_wanted, scaled_range_from(heap.base << 1)};
}

/* All heap addresses have the same length, so that of the word tells the shift. */
static void decode(uintptr_t word, candidate_visitor visit, void *data)
{
    const int shift = __builtin_clzl(heap.base) - __builtin_clzl(word | 1);
    if (shift < 1 || shift > SCALED_SHIFTS)
        return;
    if (heap_contains(word >> shift))
        visit((struct candidate){word >> shift}, data);

    const uintptr_t low = (uint32_t)word, address = low | word >> 32 << DIGIT_BITS;
    if (low >> DIGIT_BITS == 0 && heap_contains(address))
        visit((struct candidate){address}, data);
}

void encoded_scan(struct range range, uintptr_t words, unsigned matches, candidate_visitor visit,
                  void *data)
{
    for (uintptr_t place = words, word; matches; place += sizeof word, matches >>= 2)
        if (matches & 2 && place >= range.start && place + sizeof word <= range.end &&
            peek_word(place, &word))
            decode(word, visit, data);
}
