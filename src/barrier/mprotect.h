/* The mprotect barrier. A write to a protected page faults, and the handler opens the page.
 *
 * The kernel does not fault; it fails with EFAULT. So every system call is either wrapped or
 * trapped while pages are protected, and pins what it may write to. Where that cannot be done the
 * protection lapses, until the marker has shaken hands with every thread again. */
#ifndef GLEANER_BARRIER_MPROTECT_H
#define GLEANER_BARRIER_MPROTECT_H

#include "barrier/barrier.h"

void mprotect_init(void);

/* For the marker: reads the count of lapses, shakes hands, and then enables the protection, which
 * takes effect unless it has lapsed again. `spare_mappings` is how many the process has left. */
uint32_t mprotect_lapses(void);
void mprotect_enable(uint32_t lapses, size_t spare_mappings);

/* Whether every call since mprotect_enable has been seen. */
bool mprotect_is_enabled(void);

bool mprotect_is_crowded(void);
void mprotect_open_all(void);

/* For a busy thread, or a signal handler. */

/* Returns whether a write fault at `address` was the barrier's. If so the write can now succeed. */
bool mprotect_take_fault(uintptr_t address);

void mprotect_pin(const struct region *region);
void mprotect_open(struct run pages);

/* Opens every page, for a thread that is about to run with its trap off. */
void mprotect_lapse(void);

/* In the child of a fork. */
void mprotect_reset(bool was_running);

#endif
