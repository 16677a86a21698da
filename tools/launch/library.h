/* Finds the libraries that belong to this command, and preloads them. */
#ifndef GLEANER_LAUNCH_LIBRARY_H
#define GLEANER_LAUNCH_LIBRARY_H

#include <stdbool.h>

struct library {
    const char *path;    /* absolute; NULL if there is a problem */
    const char *problem; /* and what to do about it */
};

struct library library_find(void);

/* The build of the collector that stands in for libgc, which needs libgc's headers. */
struct library library_find_libgc(void);

/* The malloc shim on Boehm's collector, and the probe that times it. A build may lack both. */
struct library library_find_boehm(void);
struct library library_find_probe(void);

/* Checks that the library at an absolute path can be named in LD_PRELOAD. */
struct library library_at(const char *path);

/* Whether a path or a name stands for any copy of the collector, in either build. */
bool library_is_gleaner(const char *path);

/* Takes every copy of the collector out of LD_PRELOAD and keeps the rest. Then puts `path` first,
 * so that its malloc wins, unless it is NULL. */
void library_preload(const char *path);

#endif
