/* Which parts of the heap the kernel may write to during a system call. */
#ifndef GLEANER_BARRIER_OUTPUTS_H
#define GLEANER_BARRIER_OUTPUTS_H

#include "world/thread.h"

/* Visits nonempty ranges inside the heap: all of it, if the call is not understood. The arguments
 * may be anything at all. Any thread or signal handler may call it, once SIGSEGV is claimed. */
void outputs_visit(const struct region *region, range_visitor visit, void *data);

#endif
