/* Which parts of the heap the kernel may write to during a system call. */
#ifndef GLEANER_BUFFERS_OUTPUTS_H
#define GLEANER_BUFFERS_OUTPUTS_H

#include "buffers/shape.h"

/* Visits nonempty ranges inside the heap: all of it, if the call is not understood. The arguments
 * may be anything at all. Any thread or signal handler may call it, as a reader (heap/tables.h). */
void outputs_visit(const struct open_call *open, range_visitor visit, void *data);

#endif
