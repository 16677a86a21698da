/* In leak mode a freed slot waits before it is used again. A dangling pointer to it would
 * otherwise hide the loss of the very next block. */
#ifndef GLEANER_LEAKS_QUARANTINE_H
#define GLEANER_LEAKS_QUARANTINE_H

#include "threads/thread.h"

/* For a busy thread. Takes a block, and returns one for the caller to free in its place, or 0. */
uintptr_t quarantine_exchange(const struct thread *self, uintptr_t block);

/* As cache_mark does: for the marker, while the world is stopped. */
void quarantine_mark(void);

void quarantine_at_fork(enum fork_stage stage);

#endif
