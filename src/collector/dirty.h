/* The dirty pages of the heap: those that are black and open. For the marker. */
#ifndef GLEANER_COLLECTOR_DIRTY_H
#define GLEANER_COLLECTOR_DIRTY_H

#include "mark/tracer.h"

void dirty_protect_pages_in_use(void);

/* Protects them, and then scans them again. Returns how many there were. */
size_t dirty_preclean(struct tracer *tracer);

/* Scans them again, in the pause. Returns false if it stopped at the deadline. */
bool dirty_rescan(struct tracer *tracer, uint64_t deadline);

#endif
