/* Runs a program as a child, and stays until its whole tree has reported. Orphans become children
 * of this process, which is how it knows when the last has gone. */
#ifndef GLEANER_SUPERVISION_SUPERVISOR_H
#define GLEANER_SUPERVISION_SUPERVISOR_H

#include <signal.h>

#include "common/settings.h"
#include "listener.h"
#include "roster.h"

enum { MOST_WAIT_SECONDS = 86400 };

/* A shell's status for a command that a signal ended is this plus the signal's number. */
enum { SHELL_SIGNAL_BASE = 128 };

struct supervision {
    char **arguments;
    struct settings *settings; /* to which the option `reporter` is added */
    int wait_seconds;          /* for processes that outlive the program */
    listener_handler *handle;
    void *context;
    struct roster *roster;
};

struct outcome {
    int pid, wait_status; /* the program's */
    sigset_t passed_on;   /* the signals that came for the program while it ran */
    bool some_remain;
};

/* Runs the program with the library, and passes on to it the signals that ask this process to end.
 * They stay blocked afterwards, so that the report is written. */
struct outcome supervise(const struct supervision *supervision);

/* Ends this process by the signal that ended the program. */
_Noreturn void supervisor_imitate(int signal_number);

#endif
