/* The library's start, and the ways in which a process ends. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "interpose.h"
#include "process.h"

#include "collector/collector.h"
#include "glibc/descriptors.h"
#include "process/checks.h"
#include "process/ending.h"
#include "process/events.h"
#include "roots/stacks.h"
#include "start/startup.h"

/* Registered before the destructors are, and so run after them. A second exit takes over where the
 * first one is, and flushes the streams. */
static void check_at_exit(int status, void *unused)
{
    (void)unused;
    if (!events_are_wanted() && ftrylockfile(stdout) == 0) {
        fflush_unlocked(stdout); /* before the report */
        funlockfile(stdout);
    }
    const int verdict = checks_finish(library_enter(), status);
    if (verdict != status)
        exit(verdict);
}

static _Atomic int quick_status;

/* Registered before the program's own, and so run after them. */
static void check_at_quick_exit(void)
{
    const int verdict = checks_finish(current_thread, quick_status);
    if (verdict != quick_status)
        NEXT(_exit)(verdict);
}

static __attribute__((constructor)) void start_library(void)
{
    const int saved_errno = errno;
    struct thread *self = library_enter();
    next_look_up_all();
    process_watch_forks();
    const bool leaves_out_dead_stacks = SERVES_LIBGC || checks_are_possible();
    descriptors_init(find_in_libc, leaves_out_dead_stacks);
    ending_prepare();
    if (self && leaves_out_dead_stacks)
        stacks_init(self);
    if (self && checks_are_possible()) {
        checks_start(self, find_in_libc);
        if (checks_are_on()) {
            on_exit(check_at_exit, NULL);
            at_quick_exit(check_at_quick_exit);
        }
        collector_start_serving(self);
    }
    errno = saved_errno;
}

static __attribute__((destructor)) void end_library(void)
{
    ending_write(library_enter(), 0);
}

int process_end_abruptly(int status)
{
    end_library();
    return checks_finish(current_thread, status);
}

EXPORT void _exit(int status)
{
    NEXT(_exit)(process_end_abruptly(status));
    __builtin_unreachable();
}
ALIAS(_Exit, _exit);

EXPORT void quick_exit(int status)
{
    end_library();
    quick_status = status;
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

/* This one runs the destructors of the thread's variables. */
static __attribute__((used)) void quick_exit_with_destructors(int status)
{
    end_library();
    quick_status = status;
    NEXT_OLD(quick_exit, "GLIBC_2.10")(status);
}
OLD_VERSION(quick_exit, "GLIBC_2.10", quick_exit_with_destructors);
