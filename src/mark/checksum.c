#include "mark/checksum.h"

#include "base/hash.h"
#include "heap/ceded.h"
#include "mark/scan.h"
#include "os/memory.h"
#include "roots/served.h"

/* Zero gives zero, so it makes no difference whether a page has been touched. */
static inline uint64_t fold(uint64_t word, uint64_t factor)
{
    const __uint128_t product = (__uint128_t)word * factor;
    return (uint64_t)product ^ (uint64_t)(product >> WORD_BITS);
}

/* Each word has a factor of its own, so that to move one is a change too. */
static inline void add_words(struct range range, void *total)
{
    uint64_t checksum = 0;
    for (uintptr_t place = range.start, low, high; place < range.end; place += BLOCK_ALIGNMENT) {
        const uint64_t factor = (place + 1) * HASH_MULTIPLIER;
        if (LIKELY(peek_word(place, &low) && peek_word(place + sizeof low, &high)))
            checksum += fold(low, factor) + fold(high, factor + sizeof low * HASH_MULTIPLIER);
        else
            place = align_up(place + 1, PAGE_BYTES) - BLOCK_ALIGNMENT;
    }
    *(uint64_t *)total += checksum;
}

static inline void add_touched(struct range range, void *total)
{
    const bool may_have_missing_pages = range_size(range) >= PAGE_BYTES && served_is_expected();
    if (range_size(range) >= SPARSE_BYTES || may_have_missing_pages)
        os_visit_touched(range, add_words, total);
    else
        add_words(range, total);
}

uint64_t checksum_of(struct range block)
{
    uint64_t checksum = 0;
    if (UNLIKELY(ceded_any(block)))
        served_split(block, add_touched, NULL, &checksum);
    else
        add_touched(block, &checksum);
    return checksum;
}
