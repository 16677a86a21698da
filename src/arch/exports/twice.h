/* vfork returns twice, and so can have no C function between it and the program. twice.S exports
 * it, and calls these. */
#ifndef GLEANER_ARCH_EXPORTS_TWICE_H
#define GLEANER_ARCH_EXPORTS_TWICE_H

#include <sys/types.h>

void vfork_prepare(void);

/* Called in the child, and then in the parent. Returns what vfork is to. */
pid_t vfork_finish(long result);

#endif
