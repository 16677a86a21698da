/* The leaks of one check, merged by their stacks. For the marker, as a reader
 * (heap/tables.h), before the next cycle. */
#ifndef GLEANER_LEAKS_FINDINGS_H
#define GLEANER_LEAKS_FINDINGS_H

#include "leaks/record.h"
#include "mark/tracer.h"

struct totals {
    size_t bytes, blocks;
};

/* Replaces the findings with the suspects that the last cycle left white. Returns false when there
 * is no memory for that. */
bool findings_gather(struct tracer *tracer, struct totals *totals);

/* After definitions_begin. */
void findings_write(struct record *record);

#endif
