/* Everything outside the heap from which the program can reach a block. For the marker.
 *
 * Stacks are scanned whole, as mappings like any other, and not from their pointers up: below a
 * stack pointer there may be a live stack that the program has switched away from. What seems dead
 * is left out only by a hunt for leaks, which frees nothing, and for guests, whose contract says
 * so. */
#ifndef GLEANER_ROOTS_ROOTS_H
#define GLEANER_ROOTS_ROOTS_H

#include "containers/ranges.h"
#include "os/lock.h"

enum root_flag {
    ROOTS_STOPPED = 1, /* the world is: registers count too, and no root vanishes meanwhile */
    ROOTS_WITHOUT_DEAD_STACKS = 2,
    ROOTS_WITHOUT_UNCHANGED = 4, /* by the watch, which has started */
    ROOTS_WATCHED_ONLY = 8,
    ROOTS_SPARING_DORMANT = 16, /* roots/dormant.h */
};

/* What a guest has declared about its roots. */
struct root_amendments {
    void (*leave_out)(struct ranges *left_out); /* may add to them, and take from them */
    void (*visit)(bool world_is_stopped, range_visitor visit, void *data);
};

/* For start-up. */
void roots_amend(const struct root_amendments *amendments);

/* Returns false if some roots are not known. */
bool roots_visit(unsigned flags, range_visitor visit, void *data);

/* For a root that was visited, and that the next visit must not take for scanned. */
void roots_note_unreadable(struct range range);

void roots_at_fork(enum fork_stage stage);

#endif
