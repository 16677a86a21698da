#include "process/ending.h"

#include "options/current.h"
#include "os/task.h"
#include "process/profiles.h"
#include "process/statistics.h"
#include "signals/actions.h"

#define CRASH_SIGNALS                                                                   \
    (RESERVED_SIGNALS | SIGNAL_BIT(SIGABRT) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) | \
     SIGNAL_BIT(SIGILL))

static bool is_init;

/* The kernel drops the others for pid 1, whose calls a handler would interrupt. */
void ending_prepare(void)
{
    if (!*options.stats && !*options.profile)
        return;
    is_init = os_pid() == 1;
    actions_watch_signals(is_init ? CRASH_SIGNALS : FATAL_SIGNALS);
}

/* The profile's cycle is not the program's, and so is not counted. It takes a while, for which the
 * other threads must not run on after a crash. */
void ending_write(struct thread *self, int signal)
{
    if (self && self->lent)
        return;
    statistics_save();
    if (!signal || !(SIGNAL_BIT(signal) & CRASH_SIGNALS))
        profiles_save(self);
}

void ending_reset(void)
{
    statistics_reset();
    profiles_reset();
    if (is_init)
        ending_prepare();
}
