/* The supply of memory as a whole: units, holes, and the spans of small and large blocks. */
#ifndef GLEANER_SPANS_SPANS_H
#define GLEANER_SPANS_SPANS_H

#include "os/lock.h"

/* Called once, after barrier_init. */
void spans_init(void);

/* For the checking build, with the world stopped. */
void spans_check(void);

void spans_at_fork(enum fork_stage stage);

#endif
