/* Disappearing links: words that become zero when a guest dies.
 *
 * They are cleared in the pause that finds it white, which holds the allocation lock. A pointer
 * that the program has made from a link before that pause is a root or lies on a dirty page, like
 * any other. */
#ifndef GLEANER_GC_LINKS_H
#define GLEANER_GC_LINKS_H

#include "threads/thread.h"

enum link_length {
    LINK_SHORT, /* cleared before the finalizers are judged */
    LINK_LONG,  /* and after */
    LINK_LENGTHS,
};

/* For the program's threads. They return what libgc's functions do. */
int links_register(struct thread *self, enum link_length length, void **link, const void *block);
int links_move(struct thread *self, enum link_length length, void **link, void **new_link);
int links_unregister(struct thread *self, enum link_length length, void **link);

/* The rest are for whoever runs the cycle. */

/* For a cycle of malloc's, which must not reclaim a block that a link will be cleared in. */
void links_visit_roots(range_visitor visit, void *data);

void links_unsettle(void);
void links_settle(void);

/* With the world stopped and nothing grey. The second forgets those that lie in dying blocks. */
void links_clear(enum link_length length);
void links_forget_dying(void);

#endif
