/* Where the words that this round has scanned pointed, for the verifier alone.
 *
 * A stale word that was scanned early in the round can come to point into a span that was made
 * later. That block is no more the program's than the word is, and is rightly white. A word that
 * the marker never saw has no such excuse. */
#ifndef GLEANER_HEAP_SIGHTINGS_H
#define GLEANER_HEAP_SIGHTINGS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Set by the marker, only while it is a reader. */
extern atomic_bool sightings_are_wanted;
void sightings_want(bool are_wanted);

/* For start-up, and only if they are going to be used. Returns false when there is no memory. */
bool sightings_init(void);

/* For the marker, before anything is scanned. */
void sightings_begin_round(void);

void sightings_add(uintptr_t address);

/* For a reader, with any word at all. */
static inline void sightings_note(uintptr_t word)
{
    if (__builtin_expect(atomic_load_explicit(&sightings_are_wanted, memory_order_relaxed), false))
        sightings_add(word);
}

/* Whether a word pointed to the granule of an address in a span. */
bool sightings_include(uintptr_t address);

#endif
