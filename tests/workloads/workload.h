/* What the C workloads share. They use libc alone, and know of no collector. */
#ifndef GLEANER_TESTS_WORKLOAD_H
#define GLEANER_TESTS_WORKLOAD_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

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

static inline void *allocate_filled(size_t bytes)
{
    return memset(allocate(bytes), 1, bytes);
}

static inline void lose(size_t bytes)
{
    void *volatile lost = allocate_filled(bytes);
    (void)lost;
}

/* Keeps so many more blocks in one linked list, with only their first words written. */
static inline void keep(size_t count, size_t bytes)
{
    static void *volatile list;
    for (size_t i = 0; i < count; i++) {
        void **link = allocate(bytes);
        *link = list;
        list = link;
    }
}

#endif
