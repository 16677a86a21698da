/* Keeps the ledger as the program allocates and frees, with leaks=1. For a thread that has entered
 * and is in no region. `caller` is the return address of the program's call. */
#ifndef GLEANER_RUNTIME_TRACKING_H
#define GLEANER_RUNTIME_TRACKING_H

#include "world/thread.h"

/* Added to each request, so that no pointer past a block's end can pass for one to the next. */
enum { TRACKING_PADDING = 1 };

/* While this is above zero, the blocks that the thread allocates are never leaks. */
extern THREAD_LOCAL unsigned tracking_suspensions;

void tracking_init(size_t frames);

void tracking_note_block(struct thread *self, uintptr_t block, size_t size, uintptr_t caller);

/* The program is giving up this part of a block: the decrement, which turns its targets purple. */
void tracking_note_loss(struct thread *self, uintptr_t block, size_t from, uintptr_t caller);

/* Takes any address at all. */
void tracking_keep(uintptr_t address);

#endif
