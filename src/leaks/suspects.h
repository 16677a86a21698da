/* Bacon and Rajan's two tests. In a running program a white block is only a suspect (orange): its
 * pointer may be hidden for a moment. It is lost if, a cycle later, it passes both:
 *
 * delta   It was not reached, written or freed meanwhile.
 * sigma   Nothing outside the set points to it: no root, no live block, and no suspect that
 *         failed the delta test.
 *
 * For the marker. */
#ifndef GLEANER_LEAKS_SUSPECTS_H
#define GLEANER_LEAKS_SUSPECTS_H

#include "mark/tracer.h"

/* For start-up, by each who needs it. */
void suspects_init(void);

/* In the pause: begins a sweep that frees nothing, and makes suspects of the white blocks. */
void suspects_accuse(void);

/* Between cycles, if those to come might not follow the last one that made suspects. */
void suspects_acquit_all(void);

/* After that sweep: marks the suspects that fail a test, and returns their bytes. */
size_t suspects_test(struct tracer *tracer);

/* Marks what can be reached from the grey blocks, however many were dropped for want of memory. */
void suspects_drain(struct tracer *tracer);

#endif
