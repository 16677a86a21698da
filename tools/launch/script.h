/* Which program runs a script. */
#ifndef GLEANER_LAUNCH_SCRIPT_H
#define GLEANER_LAUNCH_SCRIPT_H

#include <stdbool.h>

struct script {
    const char *interpreter; /* a path; NULL if the file is not a script */
    const char *command;     /* what the interpreter will look up, if that is env; or NULL */
};

/* Text without a #! line is for /bin/sh, as execvp has it. */
struct script script_read(const char *path);

/* Whether it is the script that stands for a program until that is installed. */
bool script_is_libtool_wrapper(const char *path, const char *command);

#endif
