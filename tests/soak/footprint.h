/* Judges whether the memory of this process stays flat. For one thread. */
#ifndef GLEANER_TESTS_FOOTPRINT_H
#define GLEANER_TESTS_FOOTPRINT_H

#include <stdbool.h>

enum { RUNAWAY_MIB = 512 };

/* `progress` goes from 0 to 1 over the run. Exits with EXIT_UNBOUNDED above RUNAWAY_MIB. */
void footprint_sample(double progress);

/* Prints the figures that the verdict rests on. */
bool footprint_is_flat(void);

#endif
