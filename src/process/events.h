/* The events by which the command follows a tree of processes. For a thread that is not busy, and
 * for the child of a vfork. */
#ifndef GLEANER_PROCESS_EVENTS_H
#define GLEANER_PROCESS_EVENTS_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether a command is listening. If not, the next one does nothing. */
bool events_are_wanted(void);
void events_announce(const char *event, const char *path, char *const *command, pid_t child);

/* libc does not tell the pid of its shell, so one that will report for itself is not announced. */
void events_announce_shell(const char *command);

/* For work that talks to the command: on a stack of ours, and with the program's signals blocked.
 */
void events_aside(void (*body)(void *data), void *data);

#endif
