/* The file in which libgc's pauses are left for `gleaner compare`. Every process maps it as it
 * starts and shares it with its forks, so that neither a crash, setuid nor chroot loses a pause. */
#ifndef GLEANER_BOEHM_LOG_H
#define GLEANER_BOEHM_LOG_H

#include <stdint.h>

/* Names a file of zeros that is as long as `struct pause_log`. */
#define PAUSE_LOG_VARIABLE "GLEANER_BOEHM_PAUSES"

enum { PAUSE_LOG_CAPACITY = 1 << 20, PAUSE_LENGTH_BITS = 30 };

struct pause_record {
    uint32_t microseconds : PAUSE_LENGTH_BITS;
    uint32_t cycles : 1;     /* 1 if marking ended in this pause; 0 if it went on in increments */
    uint32_t is_written : 1; /* a process may be killed after it has taken a record */
};

struct pause_log {
    _Atomic uint64_t writers; /* how many programs have mapped the file */
    _Atomic uint64_t taken;   /* records; those past the capacity are lost */
    struct pause_record records[PAUSE_LOG_CAPACITY];
};

#endif
