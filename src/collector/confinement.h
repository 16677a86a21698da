/* Life under seccomp: learns what the filters forbid, and steps down to what is left.
 *
 * A filter that the program installs is copied, and asked before each call of ours. One that it
 * inherited cannot be read, so a child process tries our calls and dies in our place. */
#ifndef GLEANER_COLLECTOR_CONFINEMENT_H
#define GLEANER_COLLECTOR_CONFINEMENT_H

#include <stdbool.h>

/* The first step of start-up. Under an inherited filter, only the calls that `trials` trusts are
 * made from here until the rest have been tried. */
void confinement_init(void);

/* The second step. Options that make further calls have them tried at once. Otherwise that waits
 * for the first cycle: a short program then pays nothing, and lives even if clone is fatal. */
void confinement_provide_for_options(void);

/* Before each cycle, by one busy thread at a time. */
void confinement_prepare_cycle(void);

/* For the marker, where no thread of the program's has prepared: whether it is sure that no filter
 * has come unseen. */
bool confinement_is_known(void);

/* After the program has installed a filter, while cycles are suspended. */
void confinement_step_down(void);

#endif
