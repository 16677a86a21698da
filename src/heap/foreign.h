/* Heap pages that must stay as they are: the program has protected or mapped over them, or a
 * thread has its stack there. The barrier never protects them, and they are put right before
 * their memory is used again. Any thread may call these; none takes a lock. */
#ifndef GLEANER_HEAP_FOREIGN_H
#define GLEANER_HEAP_FOREIGN_H

#include "base/bitmap.h"
#include "os/memory.h"

extern bitmap_word *foreign_pages;

void foreign_init(void);

enum foreign_cause {
    FOREIGN_PROTECTED, /* until the program makes them writable again */
    FOREIGN_TAKEN,     /* until they are restored */
};

/* For the pages that a range inside the heap touches. */
void foreign_add(struct range range, enum foreign_cause cause);
void foreign_note_writable(struct range range);
bool foreign_any(struct range range);

/* Replaces the foreign pages inside a range that nobody uses any more with ordinary ones. Returns
 * false if it cannot, or if one of them also holds something outside the range. */
bool foreign_restore(struct range range);

#endif
