#ifndef GLEANER_TESTS_POOL_H
#define GLEANER_TESTS_POOL_H

#include <stdbool.h>

/* Whether the block is from the malloc in pool.c. */
bool pool_holds(const void *block);

#endif
