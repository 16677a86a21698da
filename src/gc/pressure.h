/* A small guest with a finalizer may stand for something scarce: memory from malloc, or a
 * descriptor. Such guests alone would not bring a cycle on before that has run out. */
#ifndef GLEANER_GC_PRESSURE_H
#define GLEANER_GC_PRESSURE_H

#include "threads/thread.h"

/* For a thread that is about to register a finalizer. It may collect, and runs no finalizer: the
 * program does not expect that here. It has the thread's next allocation do so. */
void pressure_note_finalizer(struct thread *self);

#endif
