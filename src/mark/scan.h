/* Finds the words in a range of memory that might point into the heap.
 *
 * An aligned word may carry a tag in its top 17 bits. An unaligned one counts only if all 64 bits
 * match: both liberties at once would let random data pin the heap. Either kind has the heap's
 * signature in byte 5, so one vector search for that byte finds both. */
#ifndef GLEANER_MARK_SCAN_H
#define GLEANER_MARK_SCAN_H

#include "heap/heap.h"
#include "os/peek.h"

/* An address inside the heap that some word held. It may be anything but a pointer. */
struct candidate {
    uintptr_t address;
};

typedef void (*candidate_visitor)(struct candidate candidate, void *data);

/* Scans that meet must overlap by this much, for the word that lies across the edge. */
enum { SCAN_OVERLAP = sizeof(uintptr_t) - 1 };

static inline __attribute__((always_inline)) void scan_matches(struct range range, uintptr_t vector,
                                                               uint64_t matches,
                                                               candidate_visitor visit, void *data)
{
    for (; matches; matches &= matches - 1) {
        uintptr_t place = vector + lowest_bit(matches) - SIGNATURE_BYTE, word;
        if (place < range.start || place + sizeof word > range.end || !os_peek_word(place, &word))
            continue;
        if (place % sizeof word == 0)
            word &= ((uintptr_t)1 << ADDRESS_BITS) - 1;
        if (heap_contains(word))
            visit((struct candidate){word}, data);
    }
}

/* Visits the candidates that lie wholly inside `range`, from `from` on. Returns the address in the
 * first page that could not be read, or else one at or past the end. */
static inline __attribute__((always_inline)) uintptr_t
scan_until_fault(struct range range, uintptr_t from, candidate_visitor visit, void *data)
{
    enum { LINE = 4 * PEEK_VECTOR };
    const uint8_t signature = (uint8_t)(heap.base >> (8 * SIGNATURE_BYTE));
    uintptr_t next = align_down(from, PEEK_VECTOR);
    while (next < range.end) {
        uint64_t matches, second, third, fourth;
        if (!os_peek_matches(next, signature, &matches))
            break;
        uintptr_t vector = next;
        next += PEEK_VECTOR;
        if (vector + LINE <= range.end && os_peek_matches(vector + 16, signature, &second) &&
            os_peek_matches(vector + 32, signature, &third) &&
            os_peek_matches(vector + 48, signature, &fourth)) {
            matches |= second << 16 | third << 32 | fourth << 48;
            next = vector + LINE;
        }
        scan_matches(range, vector, matches, visit, data);
    }
    return next;
}

/* In a block this big, it pays to skip pages that were never touched. */
#define SPARSE_BYTES MIB

/* For work other than marking: visits the candidates in a block's readable pages. */
void scan_block(struct range block, candidate_visitor visit, void *data);

#endif
