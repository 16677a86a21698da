/* A rival is an allocator that the program links, such as jemalloc, tcmalloc or mimalloc. Our
 * malloc hides its malloc, but it has other ways in and out: operator new and delete, and functions
 * of its own. Those would keep blocks from the collector, and would take ours for theirs.
 *
 * So each is rebound to a stand-in. Exporting the stand-ins would not do: they would also hide a
 * program's own operator new, and tell those who test for a weak sdallocx that there is one. */
#ifndef GLEANER_RUNTIME_RIVAL_H
#define GLEANER_RUNTIME_RIVAL_H

#include "os/dynamic.h"

bool rival_is_known(const struct dynamic *module);

/* Once, at start-up. `hides_libc` tells whether its malloc would be the program's without us.
 * Returns false, having changed nothing, if a module cannot be rebound. */
bool rival_displace(const struct dynamic *module, bool hides_libc);

/* The rival still makes the blocks that only it can, such as those of an arena that the program
 * names, and the program may give them to free. These take any address outside our heap for one of
 * them, as the rival itself would have, and return 0 or false if there is no rival. For any thread
 * that is not busy. */
size_t rival_size(uintptr_t address);
bool rival_release(uintptr_t address);

#endif
