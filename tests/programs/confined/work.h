/* What a confined program does: on one thread it leaks, moves pointers between blocks, and has the
 * kernel write to the heap. Beside malloc's own, its only call is read. */
#ifndef GLEANER_TESTS_WORK_H
#define GLEANER_TESTS_WORK_H

#include "../support/leak.h"

/* Opens what it needs, and leaks enough that cycles have begun. */
void work_begin(void);

void work(size_t leak_mib);

#endif
