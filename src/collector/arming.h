/* Puts a barrier in force for the cycle that is under way, and keeps one so. For the marker. Those
 * that return false have given the cycle up. */
#ifndef GLEANER_COLLECTOR_ARMING_H
#define GLEANER_COLLECTOR_ARMING_H

#include "barrier/barrier.h"

/* Starts that barrier, or a better or the next best, and surveys the mappings. No page is protected
 * yet. */
bool arming_begin(enum barrier_kind kind);

/* Whether some call has opened every page since the last of these, and to go on precleaning is
 * likely to help. */
bool arming_can_mend_upset(void);

/* Before precleaning: lets pages be protected again after a lapse. */
bool arming_recover(void);

/* Leaves the program without a barrier or a trap for a while, unless `must_end` says so sooner. */
bool arming_rest(uint64_t nanoseconds, bool (*must_end)(void));

#endif
