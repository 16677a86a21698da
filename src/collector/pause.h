/* The end of marking, with the world stopped. cycle.h declares cycle_finish. */
#ifndef GLEANER_COLLECTOR_PAUSE_H
#define GLEANER_COLLECTOR_PAUSE_H

#include <stdbool.h>

/* After FINISH_HELD, while the program runs. Returns whether the cycle must go on to sweep. */
bool pause_spare(void);

#endif
