/* The end of marking, with the world stopped. cycle.h declares cycle_finish. */
#ifndef GLEANER_COLLECTOR_PAUSE_H
#define GLEANER_COLLECTOR_PAUSE_H

#include <stdbool.h>

/* After FINISH_HELD, while the program runs. Returns whether the cycle must go on to sweep. */
bool pause_spare(void);

/* For a policy that shades more as it condemns: blackens all that is grey, however long it takes.
 */
void pause_drain(void);

#endif
