/* Connects to the control socket of a process, which may be in other namespaces. */
#ifndef GLEANER_REMOTE_DIAL_H
#define GLEANER_REMOTE_DIAL_H

#include <sys/types.h>

struct connection {
    int socket;       /* or -1 */
    int error;        /* why there is none; ECONNREFUSED if nobody listens */
    const char *step; /* that failed so, if it was not connecting */
    pid_t squatter;   /* who listens in its place, or 0 */
};

struct connection dial(pid_t pid, int timeout_seconds);

#endif
