/* In leak mode a freed slot waits before it is used again. A dangling pointer to it would
 * otherwise hide the loss of the very next block. A write to it meanwhile is an error. */
#ifndef GLEANER_LEAKS_QUARANTINE_H
#define GLEANER_LEAKS_QUARANTINE_H

#include "leaks/ledger.h"
#include "threads/thread.h"

/* For a busy thread. Takes a block, and returns one for the caller to free in its place, or 0. */
uintptr_t quarantine_exchange(const struct thread *self, const struct booking *booking);

/* As cache_mark does: for the marker, while the world is stopped. */
void quarantine_mark(void);

/* Likewise: looks for writes to the blocks that still wait. */
void quarantine_audit(void);

/* For start-up. */
void quarantine_init(void);

void quarantine_at_fork(enum fork_stage stage);

#endif
