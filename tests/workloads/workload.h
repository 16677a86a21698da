/* What the C workloads share. They use libc alone, and know of no collector. */
#ifndef GLEANER_TESTS_WORKLOAD_H
#define GLEANER_TESTS_WORKLOAD_H

#include <stdio.h>
#include <stdlib.h>

static inline _Noreturn void usage(const char *synopsis)
{
    fprintf(stderr, "usage: %s\n", synopsis);
    exit(2);
}

static inline size_t positive_argument(const char *text, const char *synopsis)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value <= 0)
        usage(synopsis);
    return (size_t)value;
}

static inline void *allocate(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

#endif
