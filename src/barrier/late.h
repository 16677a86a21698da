/* A fault is late if another thread has opened its page first. The access then succeeds the second
 * time, so a fault that comes again is the program's own. For this folder only. */
#ifndef GLEANER_BARRIER_LATE_H
#define GLEANER_BARRIER_LATE_H

#include "heap/heap.h"

/* A thread's last fault on a page that was open. */
struct late_fault {
    size_t offset; /* an address would keep its block */
    uint64_t closings;
};

/* `closings` counts the times that the caller has closed pages. */
static inline bool fault_may_be_late(struct late_fault *last, uintptr_t address, uint64_t closings)
{
    const bool comes_again = last->offset == heap_offset(address) && last->closings == closings;
    *last = (struct late_fault){heap_offset(address), closings};
    return closings && !comes_again;
}

#endif
