/* With reachable=1: the blocks that a process has allocated and still holds, by stack and keeper.
 * For the marker, after findings_gather. */
#ifndef GLEANER_PROFILE_REACHABLE_H
#define GLEANER_PROFILE_REACHABLE_H

#include "leaks/record.h"
#include "mark/tracer.h"

/* Returns false when there is no memory. */
bool reachable_gather(struct tracer *tracer, size_t *blocks);

/* After definitions_begin. */
void reachable_write(struct record *record);

#endif
