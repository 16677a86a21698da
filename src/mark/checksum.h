/* Notices that a block has been written, with no help from the barrier. */
#ifndef GLEANER_MARK_CHECKSUM_H
#define GLEANER_MARK_CHECKSUM_H

#include "base/hash.h"
#include "base/range.h"

/* For the marker, with faults admitted. Pages that cannot be read count as zeros. */
uint64_t checksum_of(struct range block);

/* Fletcher's two sums, which no accident is likely to keep. For a slot that is sure to be readable.
 */
static inline uint64_t checksum_quickly(struct range slot)
{
    typedef uint64_t pair __attribute__((vector_size(16), may_alias));
    pair plain = {0}, weighted = {0};
    for (const pair *next = (const pair *)slot.start; next < (const pair *)slot.end; next++) {
        plain += *next;
        weighted += plain;
    }
    return hash_word(hash_word(plain[0], plain[1]) + weighted[0], weighted[1]);
}

#endif
