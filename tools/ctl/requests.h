/* What gleaner ctl can ask. A request gathers the answers of any number of processes. */
#ifndef GLEANER_CTL_REQUESTS_H
#define GLEANER_CTL_REQUESTS_H

#include <stdbool.h>

#include "remote/remote.h"

struct request {
    const char *name;

    /* These may be NULL, and end the command if its arguments are bad. */
    void (*take_setting)(const char *setting);
    void (*prepare)(void);

    struct remote_problem (*ask)(pid_t pid);
    int (*show)(bool is_for_tree); /* returns the exit status */
};

/* The last has no name. */
extern const struct request requests[];

#endif
