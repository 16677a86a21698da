/* Finds what keeps each block, by tracing from one root at a time. The first to reach a block has
 * it. The variables of each module come first, thread-local ones too, and then other memory. Stacks
 * come last, since they also point to whatever the program was last working on.
 *
 * The trace follows a cycle, with marks of its own and no barrier or pause. So the program may move
 * a block out of its way, whose keeper then stays unknown. */
#ifndef GLEANER_PROFILE_KEEPERS_H
#define GLEANER_PROFILE_KEEPERS_H

#include "leaks/record.h"
#include "mark/tracer.h"
#include "sites/depot.h"

enum keeper_kind {
    KEEPER_UNKNOWN,
    KEEPER_NONE, /* it is lost */
    KEEPER_VARIABLE,
    KEEPER_THREAD_LOCAL,
    KEEPER_DESCRIPTOR,
    KEEPER_STACK,
    KEEPER_ENDED_THREAD,
    KEEPER_OTHER_MEMORY,
};

/* The root that a block was reached from. */
struct keeper {
    enum keeper_kind kind;
    module_id module;
    uintptr_t place; /* an offset in the module or in its TLS; or a thread's id */
};

/* For start-up. */
void keepers_init(void);

/* For the marker, between cycles. Calls `reach` for each block, which may ask for its keeper. */
void keepers_find(struct tracer *tracer, void (*reach)(uintptr_t block, void *data), void *data);
struct keeper keepers_current(void);

/* Afterwards. */
bool keepers_have_reached(uintptr_t block);

/* Adds two fields to a line. The record has defined the module. */
void keeper_write(struct record *record, struct keeper keeper);

#endif
