/* The roots that the program has added or excluded.
 *
 * Every mapping is a root anyway, which covers all that libgc scans. So an added range matters only
 * in memory from malloc, and in a part of a stack that seems dead. */
#ifndef GLEANER_GC_DECLARED_H
#define GLEANER_GC_DECLARED_H

#include "threads/thread.h"

/* For start-up. */
void declared_init(void);

/* For the program's threads. */
void declared_add(struct thread *self, struct range range);
void declared_remove(struct thread *self, struct range range); /* those that lie wholly inside */
void declared_exclude(struct thread *self, struct range range);
void declared_clear_exclusions(struct thread *self);

#endif
