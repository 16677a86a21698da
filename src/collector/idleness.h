/* A process that has gone quiet gets one more cycle, for what it has lost since the last, and then
 * gives its free memory back. For whoever runs cycles. */
#ifndef GLEANER_COLLECTOR_IDLENESS_H
#define GLEANER_COLLECTOR_IDLENESS_H

#include <stdbool.h>

/* The marker has nothing to do from now on. */
void idleness_begin(void);

/* From time to time after that. Returns whether the cycle is due. */
bool idleness_look(void);

/* Whether it may yet be, and so the marker must stay. */
bool idleness_is_expected(void);

/* As a cycle begins: whether this is that one. */
bool idleness_has_lasted(void);

#endif
