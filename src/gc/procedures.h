/* Runs the program's mark procedures and its GC_push_other_roots.
 *
 * They may look anywhere, and no barrier says what has changed there. So they count as roots: each
 * pause runs them anew, for every procedural guest that is marked, and nothing else ever does. */
#ifndef GLEANER_GC_PROCEDURES_H
#define GLEANER_GC_PROCEDURES_H

#include "mark/tracer.h"

/* For start-up. */
void procedures_init(void);

/* For whoever runs the cycle, with the world stopped. The first runs all. The second runs those of
 * the guests that have been reached since, and returns whether there were any. The third ends that.
 */
void procedures_run_all(struct tracer *tracer);
bool procedures_run_pending(struct tracer *tracer);
void procedures_end_pause(void);

/* Likewise: shades what a guest points to, now or by the next procedures_run_pending, and leaves
 * its own colour alone. */
void procedures_shade_contents(struct tracer *tracer, uintptr_t block, bool ignores_self);

/* For the program's code that these run. `caller` is the function that it has called. */
void procedures_shade(const char *caller, uintptr_t word);
void procedures_scan(const char *caller, struct range range);

#endif
