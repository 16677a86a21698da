/* Keeps a roll of the meter's descendants, to tell whether a row's figures cover all of them. */
#ifndef GLEANER_COMPARE_ROLL_H
#define GLEANER_COMPARE_ROLL_H

#include <stdbool.h>
#include <stddef.h>

/* A process is counted if it was seen by two calls, or by the last. */
struct attendance {
    size_t served, unserved; /* with and without the row's library */
    size_t silent;           /* those that were served, and left no statistics of Gleaner's */
    size_t silent_at_last;   /* those of them that the last call saw */
    bool uses_libgc;         /* whether any had a libgc.so mapped */
};

/* `library` is the row's, or NULL. */
void roll_open(const char *library);

/* The last call comes just before the processes are ended. */
void roll_call(bool is_last);

/* Call this once the processes are gone. */
struct attendance roll_close(void);

#endif
