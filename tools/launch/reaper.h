/* Makes this process the one that reaps a whole process tree. A descendant whose parent ends
 * becomes a child of this process, so the tree is gone exactly when this process has no children
 * left. */
#ifndef GLEANER_LAUNCH_REAPER_H
#define GLEANER_LAUNCH_REAPER_H

#include <stdbool.h>
#include <sys/types.h>

/* Call this before starting the program. Returns false, and sets errno, on failure. */
bool reaper_adopt_orphans(void);

typedef void reaper_handler(pid_t pid, int wait_status, void *context);

/* Reaps every child that has ended, without waiting, and passes each to `handle` unless that is
 * NULL. Returns whether any descendant remains. SIGCHLD must not be ignored, or the kernel discards
 * the statuses. */
bool reaper_reap(reaper_handler *handle, void *context);

#endif
