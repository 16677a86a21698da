/* vfork.S exports vfork, and calls these around the system call. The child runs on its parent's
 * stack, so no C function can stand between the call and the program. */
#ifndef GLEANER_OS_VFORK_H
#define GLEANER_OS_VFORK_H

#include <sys/types.h>

void vfork_prepare(void);

/* Called in the child, and then in the parent. Returns what vfork is to. */
pid_t vfork_finish(long result);

#endif
