/* Ceded pages are those of the heap that must stay as they are: the program has protected or mapped
 * over them, or a thread has its stack there. The barrier never protects them, and they are put
 * right before their memory is used again. Any thread may call these; none takes a lock. */
#ifndef GLEANER_HEAP_CEDED_H
#define GLEANER_HEAP_CEDED_H

#include "base/bitmap.h"
#include "base/compiler.h"
#include "base/range.h"

extern bitmap_word *ceded_pages;
extern atomic_bool ceded_ever; /* most programs have none, and never touch the tables */

void ceded_init(void);

enum ceding {
    CEDED_PROTECTED, /* until the program makes them writable again */
    CEDED_TAKEN,     /* until they are restored */
};

/* For the pages that a range inside the heap touches. */
void ceded_add(struct range range, enum ceding cause);
void ceded_note_writable(struct range range);
bool ceded_search(struct range range);

static inline bool ceded_any(struct range range)
{
    return UNLIKELY(ceded_ever) && ceded_search(range);
}

/* Replaces the ceded pages inside a range that nobody uses any more with ordinary ones. Returns
 * false if it cannot, or if one of them also holds something outside the range. */
bool ceded_restore(struct range range);

#endif
