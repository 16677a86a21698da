/* Misuses of the heap, and the words for them. */
#ifndef GLEANER_FINDINGS_ERRORS_H
#define GLEANER_FINDINGS_ERRORS_H

#include "stack.h"

enum error_kind {
    ERROR_DOUBLE_FREE,
    ERROR_INTERIOR_FREE,
    ERROR_WILD_FREE,
    ERROR_OVERFLOW,
    ERROR_WRITE_AFTER_FREE,
    ERROR_KINDS
};

/* An error has a stack for each, which is empty if it is not known or there was none. */
enum moment { MOMENT_FOUND, MOMENT_FREED, MOMENT_ALLOCATED, MOMENTS };

struct error {
    enum error_kind kind;
    const struct stack *at[MOMENTS];
    uint64_t bytes, offset; /* of one such block, and in it */
    uint64_t count;
};

/* The keys of the stacks in JSON. */
extern const char *const moment_keys[MOMENTS];

/* As in "double-free". */
const char *error_kind_name(enum error_kind kind);
bool error_kind_parse(const char *name, enum error_kind *kind);

/* glibc would most likely have ended the program for it. */
bool error_is_bad_free(const struct error *error);

/* As in "double free of a block of 24 bytes". */
const char *error_title(const struct error *error);

/* As in "freed again at". */
const char *error_caption(const struct error *error, enum moment moment);

/* The stack that a suppression must match: that of a bad free, or else the allocation's. */
const struct stack *error_stack(const struct error *error);

#endif
