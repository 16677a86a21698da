/* Keeps the ledger as the program allocates and frees, with leaks=1. For a thread that has entered
 * and is in no region. `caller` is the return address of the program's call. */
#ifndef GLEANER_LEAKS_BOOKKEEPING_H
#define GLEANER_LEAKS_BOOKKEEPING_H

#include "sites/site.h"
#include "threads/thread.h"

/* While the calling thread has begun more of these than it has ended, its blocks are never leaks.
 */
void bookkeeping_begin_exemption(void);
void bookkeeping_end_exemption(void);

void bookkeeping_init(size_t frames);

void bookkeeping_note_block(struct thread *self, uintptr_t block, size_t size,
                            struct origin origin);

/* The program is giving up this part of a block: the decrement, which turns its targets purple. */
void bookkeeping_note_loss(struct thread *self, uintptr_t block, size_t from, uintptr_t caller);

/* Takes any address at all. */
void bookkeeping_keep(uintptr_t address);

#endif
