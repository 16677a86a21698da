/* Runs a process tree with the library looking for leaks, and makes one report. */
#ifndef GLEANER_LEAKS_HUNT_H
#define GLEANER_LEAKS_HUNT_H

#include <stdbool.h>

#include "common/settings.h"

struct hunt {
    char **command;
    struct settings *settings;
    int wait_seconds; /* for processes that outlive the program */
    bool shows_reachable;
    unsigned allowed_kinds; /* as in a report */
    bool ignores_leaks;
};

enum { USUAL_WAIT_SECONDS = 2 };

/* Once the options of review.h have been read. Returns the exit status, unless a signal has ended
 * the program: then it ends the command too. */
int hunt_run(const struct hunt *hunt);

#endif
