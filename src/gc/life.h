/* The start of libgc's interface, and its part in a fork. Until the program first calls on it,
 * libgc.so.1 is libgleaner.so by another name. */
#ifndef GLEANER_GC_LIFE_H
#define GLEANER_GC_LIFE_H

#include "threads/thread.h"

extern atomic_bool gc_has_started;

/* For any of the program's threads, once or more. */
void gc_start(struct thread *self);

void gc_at_fork(enum fork_stage stage);

#endif
