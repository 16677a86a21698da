/* gleaner doctor --pid: whether Gleaner is at work in a running process. */
#ifndef GLEANER_DOCTOR_PROCESS_H
#define GLEANER_DOCTOR_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Prints the report, and returns whether it is known to collect. Ends the command if it cannot tell
 * anything. */
bool process_examine(pid_t pid);

#endif
