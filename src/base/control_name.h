/* The abstract names on which a process may listen for gleaner ctl. It takes the first that is
 * free. */
#ifndef GLEANER_BASE_CONTROL_NAME_H
#define GLEANER_BASE_CONTROL_NAME_H

#include <sys/types.h>

#include "base/text.h"

enum { CONTROL_NAMES = 256 };

/* `pid` is the one that the process knows itself by. */
static inline void control_name(pid_t pid, unsigned turn, struct text *name)
{
    text_add(name, "gleaner-control-");
    text_add_decimal(name, (uint64_t)pid);
    if (turn) {
        text_add(name, "-");
        text_add_decimal(name, turn);
    }
}

#endif
