#include "mark/checksum.h"

#include "base/hash.h"
#include "heap/ceded.h"
#include "mark/scan.h"
#include "os/memory.h"
#include "roots/served.h"

/* Zeros do not count, so neither does whether a page has been touched. */
static void add_words(struct range range, void *total)
{
    uint64_t checksum = 0;
    uintptr_t word;
    for (uintptr_t place = range.start; place < range.end; place += sizeof word)
        if (UNLIKELY(!peek_word(place, &word)))
            place = align_up(place + 1, PAGE_BYTES) - sizeof word;
        else
            checksum += word ? hash_word(place, word) : 0;
    *(uint64_t *)total += checksum;
}

static void add_touched(struct range range, void *total)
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
