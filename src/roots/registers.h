/* The roots in a thread's record. They are whole only while the thread stays in its safe region. */
#ifndef GLEANER_ROOTS_REGISTERS_H
#define GLEANER_ROOTS_REGISTERS_H

#include "threads/thread.h"

void registers_visit(const struct thread *thread, range_visitor visit, void *data);

#endif
