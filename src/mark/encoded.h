/* Reads the pointers that language runtimes keep in their integers, in aligned words:
 *
 * - An address shifted left by 1 to 8 bits, above any tag: Ruby, OCaml, Emacs and others.
 * - CPython's two digits of 30 bits, each in 32, the low one first.
 *
 * All other bits must match, so random data pins next to nothing. The high digit is the upper half
 * of the address shifted by 2, so one vector search of the upper halves finds both forms. */
#ifndef GLEANER_MARK_ENCODED_H
#define GLEANER_MARK_ENCODED_H

#include "arch/scaled.h"
#include "mark/candidate.h"

struct encoded {
    bool is_wanted;
    struct scaled_range heap; /* shifted by 1 */
};

extern struct encoded encoded;

/* For start-up, after heap_init. */
void encoded_init(bool is_wanted);

/* Any thread may call the rest. */

/* For one scan. An address by which the heap grows later is stored later too, so it is the
 * barrier's to find. */
static inline struct scaled_search encoded_search(void)
{
    return scaled_search_in(&encoded.heap, heap.extent << 1);
}

/* Visits the candidates in the words that scaled_matches chose from those at `words`, if they lie
 * wholly inside `range`. */
void encoded_scan(struct range range, uintptr_t words, unsigned matches, candidate_visitor visit,
                  void *data);

#endif
