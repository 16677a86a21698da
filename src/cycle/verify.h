/* A second mark from scratch, with the world stopped, that checks the first. */
#ifndef GLEANER_CYCLE_VERIFY_H
#define GLEANER_CYCLE_VERIFY_H

#include "mark/tracer.h"

/* For start-up, and only if it is going to be used. */
void verify_init(void);

/* For the marker, in the pause, when no block is grey. Returns a block that is reachable but white,
 * or 0. It borrows the tracer. */
uintptr_t verify_find_lost_block(struct tracer *tracer);

_Noreturn void verify_fail(uintptr_t block);

#endif
