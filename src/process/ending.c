#include "process/ending.h"

#include "options/current.h"
#include "process/profiles.h"
#include "process/statistics.h"
#include "signals/actions.h"

void ending_prepare(void)
{
    if (*options.stats || *options.profile)
        actions_watch_fatal_signals();
}

/* The profile's cycle is not the program's, and so is not counted. */
void ending_write(struct thread *self)
{
    if (self && self->lent)
        return;
    statistics_save();
    profiles_save(self);
}

void ending_reset(void)
{
    statistics_reset();
    profiles_reset();
}
