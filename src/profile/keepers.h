/* Finds what keeps each sample, by tracing from one root at a time. The first to reach a block has
 * it. The variables of each module come first, thread-local ones too, and then other memory. Stacks
 * come last, since they also point to whatever the program was last working on.
 *
 * The trace follows a cycle, with marks of its own and no barrier or pause. So the program may move
 * a block out of its way, whose keeper then stays unknown. */
#ifndef GLEANER_PROFILE_KEEPERS_H
#define GLEANER_PROFILE_KEEPERS_H

#include "mark/tracer.h"
#include "profile/samples.h"

/* For start-up. */
void keepers_init(void);

/* For the marker, between cycles. */
void keepers_find(struct tracer *tracer, struct snapshot *snapshot);

#endif
