/* The functions that return twice, and so can have no C function between them and the program.
 * twice.S exports them, and calls these. */
#ifndef GLEANER_OS_TWICE_H
#define GLEANER_OS_TWICE_H

#include <setjmp.h>
#include <sys/types.h>
#include <ucontext.h>

void vfork_prepare(void);

/* Called in the child, and then in the parent. Returns what vfork is to. */
pid_t vfork_finish(long result);

/* Each returns the function to go on to, with the same arguments. */
void *before_sigsetjmp(sigjmp_buf saved, int with_mask);
void *before_getcontext(ucontext_t *saved);

#endif
