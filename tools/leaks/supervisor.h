/* Runs a program as a child, and stays until its whole tree has reported. Orphans become children
 * of this process, which is how it knows when the last has gone. */
#ifndef GLEANER_LEAKS_SUPERVISOR_H
#define GLEANER_LEAKS_SUPERVISOR_H

#include "listener.h"
#include "tracker.h"

struct supervision {
    const char *path;
    char **arguments;
    int wait_seconds; /* for processes that outlive the program */
    struct listener *listener;
    struct tracker *tracker;
};

struct outcome {
    int wait_status;
    bool some_remain;
};

/* Signals that ask for an end go to the program. They stay blocked afterwards, so that the report
 * is written. */
struct outcome supervise(const struct supervision *supervision);

/* Ends this process by the signal that ended the program. */
_Noreturn void supervisor_imitate(int signal_number);

#endif
