/* The programs in this folder lose as many blocks of LOST_BYTES as their first argument says. */
#ifndef GLEANER_TESTS_LOSE_H
#define GLEANER_TESTS_LOSE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOST_BYTES = 1024 };

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

/* It is filled, so that memory which is reused too early shows. */
static inline void lose(void *block)
{
    CHECK(block);
    memset(block, 0xee, LOST_BYTES);
}

static inline long count_in(char **argv)
{
    return strtol(argv[1], NULL, 10);
}

#endif
