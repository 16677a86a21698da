/* The lines of the log: for each cycle, for each verdict on a site, and for a limit that pinches.
 */
#ifndef GLEANER_COLLECTOR_ANNOUNCE_H
#define GLEANER_COLLECTOR_ANNOUNCE_H

#include "collector/stats.h"

/* For whoever runs the cycle. The second includes the first. */
void announce_verdicts(void);
void announce_cycle(const struct cycle_record *record);

/* Whether a marker may have to write to one of the program's descriptors. */
bool announce_needs_scribe(void);

/* In the child of a fork. */
void announce_reset(void);

#endif
