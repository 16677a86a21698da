#include "reaper.h"

#include <glib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The process that adopts orphans. The child of a fork does not inherit that role. */
static pid_t adopter;

bool reaper_adopt_orphans(void)
{
    if (prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L) != 0)
        return false;
    adopter = getpid();
    return true;
}

bool reaper_reap(reaper_handler *handle, void *context)
{
    g_assert(adopter == getpid());
    for (;;) {
        int status = 0;
        const pid_t pid = waitpid(-1, &status, WNOHANG | __WALL);
        if (pid <= 0)
            return pid == 0;
        if (handle)
            handle(pid, status, context);
    }
}
