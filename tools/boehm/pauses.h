/* Times each stop of the world from libgc's own events, and logs it for `gleaner compare`. */
#ifndef GLEANER_BOEHM_PAUSES_H
#define GLEANER_BOEHM_PAUSES_H

#include "libgc.h"

/* Call this once, before the first event. Without a log, pauses are not recorded. */
void pauses_open_log(void);

/* For libgc's callback, which runs under its lock. */
void pauses_note(GC_EventType event);

#endif
