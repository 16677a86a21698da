/* Everything outside the heap from which the program can reach a block. For the marker.
 *
 * Stacks are scanned whole, as mappings like any other, and not from their pointers up: below a
 * stack pointer there may be a live stack that the program has switched away from. Only a hunt for
 * leaks, which frees nothing, leaves out what seems dead. */
#ifndef GLEANER_WORLD_ROOTS_H
#define GLEANER_WORLD_ROOTS_H

#include "os/memory.h"

enum root_scope { ROOTS_ALL, ROOTS_WITHOUT_DEAD_STACKS };

/* Visits the roots, which may vanish meanwhile unless the world is stopped. The threads' registers
 * are among them only if it is. Returns false if some roots are not known. */
bool roots_visit(enum root_scope scope, bool world_is_stopped, range_visitor visit, void *data);

#endif
