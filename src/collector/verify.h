/* Two checks of a round's marks, with the world stopped.
 *
 * The audit shares no code with the tracer or the scanner, and needs neither a grey list nor the
 * barrier. It reads every aligned word of the roots and of the marked blocks, and demands that none
 * points into a white block. If that holds, no white block is reachable by plain pointers.
 *
 * The second mark traces from scratch by the scanner's own rules. It covers the other forms of
 * pointer, and the pages that take special care to read. */
#ifndef GLEANER_COLLECTOR_VERIFY_H
#define GLEANER_COLLECTOR_VERIFY_H

#include "mark/tracer.h"

/* For start-up, and only if it is going to be used. Returns false when there is no memory. */
bool verify_init(void);

/* These two bracket a round's marking. */
void verify_begin_round(void);
void verify_end_round(void);

/* Offsets in the heap, since the next scan might find an address here. Zero stands for none. */
struct verdict {
    size_t lost;           /* a block that is pointed to but white */
    size_t tracked_holder; /* the word that points to it, if that is in a tracked block */
};

/* For the marker, in the pause, when no block is grey. It borrows the tracer. */
struct verdict verify_marks(struct tracer *tracer);

_Noreturn void verify_fail(struct verdict verdict);

#endif
