/* Where the names of the allocator lead. Being preloaded puts ours first in the usual search, but
 * there are ways around it, and one way in front of it:
 *
 * - A library opened with RTLD_DEEPBIND searches its own dependencies first, and dlsym can start
 *   at any module. Such searches end at libc, whose symbols are therefore redirected to ours. What
 *   a search finds before libc, it still finds.
 * - A *rival*, an allocator that the program links, has other names for its heap: see
 * start/rival.h.
 * - The executable, or an earlier preloaded library, may define malloc. That is a wrapper if it
 *   goes on to libc's, and so to ours. Otherwise the program has an allocator of its own. */
#ifndef GLEANER_BINDING_BINDING_H
#define GLEANER_BINDING_BINDING_H

#include <malloc.h>

#include "glibc/dynamic.h"
#include "sites/depot.h"
#include "threads/thread.h"

/* At start-up, before the first block is handed out. The rest is for any thread. */
void binding_init(void);

bool binding_is_allocator_name(const char *name);

/* Whether both libc and we define it. */
bool binding_is_wrapped_name(const char *name);

/* Redirecting copies a page of libc's for nearly every name, so it waits until the program is about
 * to need it. Each returns once it has been done. The second takes in all our other wrappers, which
 * must by then have found the functions that they hide. */
void binding_redirect_allocator(struct thread *self);
void binding_redirect_all(struct thread *self);

/* The code at `caller` looks up one of the allocator's names, as a wrapper does. */
void binding_note_look_up(uintptr_t caller);

/* NULL, or a sentence which says that the program's malloc does not lead to ours. */
const char *binding_own_allocator(void);

/* Whether it is the stack of a call that the loader made through the program's wrapper. */
bool binding_is_loaders_call(stack_id stack);

/* glibc's own functions, whose names lead to ours. */
void binding_libc_free(void *block);
struct mallinfo binding_libc_mallinfo(void);

/* For start-up: the rival, or NULL; and once it has been displaced, the redirecting of its malloc.
 */
const struct dynamic *binding_rival(void);
void binding_redirect_rival(void);

/* The rival still makes the blocks that only it can, such as those of an arena that the program
 * names, and the program may give them to free. These take any address outside our heap for one of
 * them, as the rival itself would have, and return 0 or false if there is no rival. For any thread
 * that is not busy. */
size_t binding_rival_size(uintptr_t address);
bool binding_rival_release(uintptr_t address);

void binding_at_fork(enum fork_stage stage);

#endif
