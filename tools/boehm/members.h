/* The registered threads, for the two things that libgc cannot do without its own wrappers or at
 * all: to sit out a cancellation, and to let the process end with the program's last thread. */
#ifndef GLEANER_BOEHM_MEMBERS_H
#define GLEANER_BOEHM_MEMBERS_H

#include <stdbool.h>

/* For a thread as it is registered and unregistered, outside libgc's lock. Leaving returns whether
 * it was the last. */
void members_join(void);
bool members_leave(void);

/* In the child of a fork. */
void members_forget_others(void);

#endif
