/* Takes the calling thread's stack, fast enough to do so at every malloc.
 *
 * The unwind tables are read once for each return address, and give it a rule. A walk by
 * those rules depends only on the words that it reads. So each thread remembers where those were
 * for its recent stacks, and knows one again by comparing them, with no walk and no lock. */
#ifndef GLEANER_SITES_CAPTURE_H
#define GLEANER_SITES_CAPTURE_H

#include "sites/depot.h"
#include "threads/thread.h"

enum { MOST_KEPT_FRAMES = 256 };

/* Frames in `own_code` are left out. */
void capture_init(size_t frames, struct range own_code);

/* The rest are for a busy thread. */

/* `caller` is where the library was called from. */
stack_id capture_stack(const struct thread *self, uintptr_t caller);

/* The same with no memory of recent stacks, for one that is taken only now and then. */
stack_id capture_stack_once(const struct thread *self);

/* For the marker too. */
module_id capture_add_module(const struct module *module);

/* Puts the module around an address in the depot now, while its path can be found. */
void capture_note_module(uintptr_t address);

/* A module is being unloaded, and its addresses may come to mean something else. */
void capture_forget_addresses(void);

void capture_at_fork(enum fork_stage stage);

#endif
