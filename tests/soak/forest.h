/* The graph that all threads mutate: trees whose nodes point back to their parents, and share
 * labels. Every link carries the tag that it expects to find, so a block that was reclaimed and
 * used again shows. A thread takes a tree out of the forest to work on it: there is no lock, and
 * a forked child inherits whole trees. */
#ifndef GLEANER_TESTS_FOREST_H
#define GLEANER_TESTS_FOREST_H

#include <stddef.h>
#include <stdint.h>

void forest_plant(uint64_t *random);

/* One random change: a branch moves, or is replaced and then leaked or freed, or is reallocated. */
void forest_mutate(uint64_t *random);

/* Only moves branches, so a signal handler may call it. */
void forest_shuffle(uint64_t *random);

void forest_verify(void);

/* A lower bound on the bytes that have become garbage. */
size_t forest_leaked(void);

#endif
