/* Times each stop of the world from libgc's own events, and logs it for `gleaner compare`. */
#ifndef GLEANER_BOEHM_PAUSES_H
#define GLEANER_BOEHM_PAUSES_H

#include <stdint.h>

/* Names a file that exists. Every process appends to it as it goes, so a crash loses nothing. */
#define PAUSE_LOG_VARIABLE "GLEANER_BOEHM_PAUSES"

struct pause_record {
    uint64_t microseconds;
    uint64_t cycles; /* 1 if marking ended in this pause; 0 if it went on in increments */
};

/* Once, after GC_init. */
void pauses_install(void);

#endif
