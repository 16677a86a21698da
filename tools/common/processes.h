/* What /proc tells of other processes. */
#ifndef GLEANER_COMMON_PROCESSES_H
#define GLEANER_COMMON_PROCESSES_H

#include <glib.h>
#include <sys/types.h>

/* Returns the contents of /proc/PID/NAME, which are empty if they cannot be read. The caller frees
 * them. */
char *processes_read(pid_t pid, const char *name);

/* Returns an array of pid_t, which the caller frees. */
GArray *processes_children(pid_t parent);

#endif
