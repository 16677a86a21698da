/* The kinds of block, and the realms to which they belong.
 *
 * Blocks from malloc are one realm. Those of libgc's interface are the other: the *guests*. The two
 * share the heap and never a span, and a cycle collects one of them:
 *
 * - In a cycle for malloc every guest is a root, whatever its kind. One that is lost may still have
 * a finalizer to run, which frees what it points to.
 * - In a cycle for the guests no block from malloc is scanned, as libgc's contract says. */
#ifndef GLEANER_HEAP_REALMS_H
#define GLEANER_HEAP_REALMS_H

#include "os/flavour.h"

enum realm { REALM_MALLOC, REALM_GUEST };
enum { REALM_COUNT = SERVES_LIBGC ? 2 : 1 };

enum block_kind {
    KIND_PLAIN,
    KIND_LEAF,    /* never scanned */
    KIND_TRACKED, /* never protected: the program reports its stores */

    KIND_GUEST_PLAIN,
    KIND_GUEST_LEAF,
    KIND_GUEST_TYPED,      /* its last word says which of its words may be pointers */
    KIND_GUEST_PROCEDURAL, /* only the program can say that, and only in a pause */
    KIND_COUNT,
};

static inline enum realm realm_of_kind(enum block_kind kind)
{
    return SERVES_LIBGC && kind >= KIND_GUEST_PLAIN ? REALM_GUEST : REALM_MALLOC;
}

/* The kind that a cycle for that realm takes a block for. */
static inline enum block_kind kind_in_realm(enum block_kind kind, enum realm realm)
{
    static const unsigned char kinds[][KIND_COUNT] = {
        [REALM_MALLOC] = {KIND_PLAIN, KIND_LEAF, KIND_TRACKED, KIND_PLAIN, KIND_PLAIN, KIND_PLAIN,
                          KIND_PLAIN},
        [REALM_GUEST] = {KIND_LEAF, KIND_LEAF, KIND_LEAF, KIND_PLAIN, KIND_LEAF, KIND_GUEST_TYPED,
                         KIND_GUEST_PROCEDURAL}};
    return SERVES_LIBGC ? (enum block_kind)kinds[realm][kind] : kind;
}

#endif
