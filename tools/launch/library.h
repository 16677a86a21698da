/* Finds the libgleaner.so that belongs to this command, and preloads it. */
#ifndef GLEANER_LAUNCH_LIBRARY_H
#define GLEANER_LAUNCH_LIBRARY_H

#include <stdbool.h>

struct library {
    const char *path;    /* absolute; NULL if there is a problem */
    const char *problem; /* and what to do about it */
};

struct library library_find(void);

/* The malloc shim on Boehm's collector, which a build may lack. */
struct library library_find_boehm(void);

/* Checks that the library at an absolute path can be named in LD_PRELOAD. */
struct library library_at(const char *path);

/* Whether a path or a name stands for any copy of the library. */
bool library_is_gleaner(const char *path);

/* Takes every copy of the library out of LD_PRELOAD and keeps the rest. Then puts `path` first,
 * so that its malloc wins, unless it is NULL. */
void library_preload(const char *path);

#endif
