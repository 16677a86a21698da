/* Write tracking for large roots, so that the pause scans only their pages that have changed.
 *
 * It uses userfaultfd whichever barrier the heap has: the kernel resolves those faults itself, and
 * so stacks and the program's own mappings need no pins. Without it, roots are scanned whole.
 *
 *     A watched page that is not written has been scanned since it last changed. */
#ifndef GLEANER_ROOTS_WATCH_H
#define GLEANER_ROOTS_WATCH_H

#include "base/range.h"

/* For the marker, which must have descriptors of its own. */

void watch_start(void);
void watch_stop(void);

enum watch_pass {
    WATCH_ALL,     /* visits what may have changed, and watches it from then on if it can */
    WATCH_REVISIT, /* the same, but leaves out what cannot be watched */
    WATCH_STOPPED, /* visits what may have changed */
};
void watch_visit(struct range range, enum watch_pass pass, range_visitor visit, void *data);

/* These are for a busy thread too, with mappings_lock. */

bool watch_has_started(void);

/* Only a private mapping can be watched, since others change without a write of ours. */
void watch_begin_survey(void);
void watch_note_private(struct range range);

/* The range has been mapped anew or protected, or could not be read. */
void watch_forget(struct range range);

/* In the child of a fork. */
void watch_reset(void);

#endif
