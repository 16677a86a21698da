/* Tells the child of a fork that no wrapper or trap has seen that it is one. For any thread. */
#ifndef GLEANER_THREADS_WITNESS_H
#define GLEANER_THREADS_WITNESS_H

#include <stdbool.h>

void witness_init(void);

/* The kernel wipes this in the child of every fork, even one made by a bare instruction. */
extern const volatile bool *witness_flag;

static inline bool witness_saw_fork(void)
{
    return !*witness_flag;
}

/* For a seccomp filter that forbids the wiping, or did until it was tried: compares the pid. */
void witness_look_again(void);

/* In the child, once it has caught up. */
void witness_reset(void);

#endif
