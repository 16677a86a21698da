/* For a trial: pages that cannot even be read, so that any use of a lost block shows.
 *
 * Unlike the barrier, it stays between cycles. The kernel fails with EFAULT at such a page, so the
 * trap stays on with it, and each call first opens whatever it may read or write. A page may be
 * opened at any time: that loses evidence, and never harms the program. */
#ifndef GLEANER_BARRIER_TRIPWIRE_H
#define GLEANER_BARRIER_TRIPWIRE_H

#include "base/bitmap.h"
#include "buffers/shape.h"

/* For start-up. `note_call` hears of each address on a closed page that a call is given. Until
 * this, the rest do nothing. */
void tripwire_init(void (*note_call)(uintptr_t address));

/* With the world stopped, and the trap wanted. Returns false if it could not close those pages. */
bool tripwire_close(struct run pages);

/* For any thread or signal handler. */
bool tripwire_is_in_use(void);
bool tripwire_is_set(void);
bool tripwire_covers(uintptr_t address);

/* The rest are for a busy thread, a signal handler of ours, or the marker. */

/* Returns whether a fault at `address` was the tripwire's. If so the access can now succeed. */
bool tripwire_take_fault(uintptr_t address);

void tripwire_open(struct range range);
void tripwire_lift(void);

/* For what the kernel is about to be given: all that a call has, the rest of one block, or a vector
 * of strings that ends in NULL. */
void tripwire_open_for(const struct open_call *open);
void tripwire_open_input(uintptr_t address);
void tripwire_open_strings(uintptr_t vector);

/* In the child of a fork, which has no trap. */
void tripwire_reset(void);

#endif
