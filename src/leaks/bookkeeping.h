/* Keeps the ledger as the program allocates and frees, with leaks=1. For a thread that has entered
 * and is in no region. `caller` is the return address of the program's call. */
#ifndef GLEANER_LEAKS_BOOKKEEPING_H
#define GLEANER_LEAKS_BOOKKEEPING_H

#include "leaks/errors.h"
#include "sites/site.h"
#include "threads/thread.h"

/* While the calling thread has begun more of these than it has ended, its blocks are never leaks.
 */
void bookkeeping_begin_exemption(void);
void bookkeeping_end_exemption(void);

void bookkeeping_init(size_t frames);

/* Has `tell` called after the first of each. */
void bookkeeping_on_bad_free(void (*tell)(struct thread *self));

/* The second is for a block that has been padded. */
void bookkeeping_note_block(struct thread *self, uintptr_t block, size_t size,
                            struct origin origin);
void bookkeeping_note_and_guard(struct thread *self, uintptr_t block, size_t size,
                                struct origin origin);

void bookkeeping_note_resizing(struct thread *self, uintptr_t block, uintptr_t caller);
void bookkeeping_note_unchanged(struct thread *self, uintptr_t block);
void bookkeeping_note_bad_free(struct thread *self, uintptr_t address, enum error_kind kind);

/* The program is giving up this part of a block: the decrement, which turns its targets purple. */
void bookkeeping_note_loss(struct thread *self, uintptr_t block, size_t from, uintptr_t caller);

/* As quarantine_exchange, for a block whose loss or resizing the thread has just noted. */
uintptr_t bookkeeping_delay_reuse(const struct thread *self, uintptr_t block);

/* Takes any address at all. */
void bookkeeping_keep(uintptr_t address);

#endif
