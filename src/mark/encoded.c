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
    const uintptr_t low = (uint32_t)word, joined = low | word >> 32 << DIGIT_BITS;
    const bool is_shifted = heap_contains(word >> shift);
    const bool is_in_digits = low >> DIGIT_BITS == 0 && heap_contains(joined);

    /* Near the start of a gigabyte a word has both readings, and one is an accident. So both keep
     * their blocks from the inside, which is no evidence of a hidden pointer. */
    const uintptr_t inside = is_shifted && is_in_digits;
    if (is_shifted)
        visit((struct candidate){word >> shift | inside}, data);
    if (is_in_digits)
        visit((struct candidate){joined | inside}, data);
}

void encoded_scan(struct range range, uintptr_t words, unsigned matches, candidate_visitor visit,
                  void *data)
{
    for (uintptr_t place = words, word; matches; place += sizeof word, matches >>= 2)
        if (matches & 2 && place >= range.start && place + sizeof word <= range.end &&
            peek_word(place, &word))
            decode(word, visit, data);
}
