/* The program's misuses of the heap that a leak check has met, merged by their stacks. Any thread
 * may call these, and none takes a lock. */
#ifndef GLEANER_LEAKS_ERRORS_H
#define GLEANER_LEAKS_ERRORS_H

#include "leaks/record.h"
#include "sites/depot.h"

enum error_kind {
    ERROR_DOUBLE_FREE,
    ERROR_INTERIOR_FREE,
    ERROR_WILD_FREE,
    ERROR_OVERFLOW,
    ERROR_WRITE_AFTER_FREE,
    ERROR_KINDS
};

/* What is not known is 0. */
struct error {
    enum error_kind kind;
    stack_id allocated_at, freed_at;
    stack_id found_at;    /* the bad free, or the free or realloc that came upon an overflow */
    size_t bytes, offset; /* of the block, and of the pointer or the first changed byte in it */
};

/* Returns whether it is the first of its kind with those stacks. */
bool errors_add(struct error error);
bool errors_any(void);

/* After definitions_begin. */
void errors_write(struct record *record);

/* In a new child. */
void errors_forget(void);

#endif
