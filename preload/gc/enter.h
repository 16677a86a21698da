/* What each of libgc's functions begins with. As in libgc, any of them starts the collector. */
#ifndef GLEANER_PRELOAD_GC_ENTER_H
#define GLEANER_PRELOAD_GC_ENTER_H

#include "alloc/allocate.h"
#include "gc/life.h"
#include "gc/settings.h"
#include "os/report.h"
#include "start/startup.h"

/* For what a program may do before GC_INIT, without fixing the settings yet. */
static inline struct thread *gc_enter_early(void)
{
    struct thread *self = library_enter();
    if (UNLIKELY(!self))
        report_fatal("there is no memory for another thread");
    allocate_enter(self);
    return self;
}

static inline struct thread *gc_enter(void)
{
    struct thread *self = gc_enter_early();
    if (UNLIKELY(!gc_has_started))
        gc_start(self);
    return self;
}

#endif
