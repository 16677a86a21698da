#include "alloc/room.h"

#include "collector/collector.h"
#include "spans/small.h"
#include "spans/units.h"

void flush_cache(struct thread *self)
{
    thread_begin_busy(self);
    cache_flush(&self->cache);
    thread_end_busy(self);
}

static enum giving give_back_units(struct thread *self)
{
    thread_begin_busy(self);
    const enum giving outcome = units_give_back();
    thread_end_busy(self);
    return outcome;
}

bool give_back_memory(struct thread *self)
{
    if (self->busy)
        return false;
    const enum giving outcome = give_back_units(self);
    if (outcome == GIVING_PUT_OFF) {
        collector_suspend(self);
        give_back_units(self);
        collector_resume();
    }
    return outcome != GIVING_NOTHING;
}

void prepare_for_locking(struct thread *self)
{
    units_expect_locking();
    if (!self->busy)
        flush_cache(self);
    give_back_memory(self);
}

bool trim_memory(struct thread *self)
{
    if (!self)
        return false;
    flush_cache(self);
    thread_begin_busy(self);
    small_trim();
    const bool has_trimmed = units_trim();
    thread_end_busy(self);
    return has_trimmed;
}
