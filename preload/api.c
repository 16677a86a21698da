/* The functions of gleaner.h. */
#pragma GCC visibility push(default)
#include "gleaner.h"
#pragma GCC visibility pop

#include "interpose.h"

#include "collector/collector.h"
#include "collector/stats.h"
#include "collector/tracked.h"
#include "process/checks.h"
#include "roots/entrusted.h"
#include "start/malloc.h"

void gleaner_collect(void)
{
    struct thread *self = library_enter_alone();
    if (self)
        collector_collect_all(self);
}

int gleaner_step(size_t bytes)
{
    struct thread *self = library_enter_alone();
    allocate_enter(self);
    return self && collector_step(self, bytes);
}

void gleaner_get_stats(struct gleaner_stats *stats)
{
    library_enter();
    stats_read(stats);
}

int gleaner_check_leaks(void)
{
    return checks_run_now(library_enter_alone());
}

void gleaner_keep(const void *address)
{
    library_enter();
    entrusted_for_good((uintptr_t)address);
}

void *gleaner_malloc_leaf(size_t size)
{
    return malloc_of_kind(KIND_LEAF, size, ORIGIN);
}

void *gleaner_malloc_tracked(size_t size)
{
    return malloc_of_kind(KIND_TRACKED, size, ORIGIN);
}

/* The store comes first. A whole cycle could pass after the shading, and the next one blacken the
 * holder. Meanwhile the value is in a register, where a pause finds it. */
void gleaner_store(void *place, const void *value)
{
    memcpy(place, &value, sizeof value);
    atomic_signal_fence(memory_order_seq_cst);
    struct thread *self = UNLIKELY(tracked_need_barriers) ? library_enter() : NULL;
    allocate_enter(self);
    if (self)
        tracked_shade(self, (uintptr_t)value);
}

void gleaner_touch(const void *holder)
{
    if (UNLIKELY(tracked_need_barriers))
        tracked_touch((uintptr_t)holder);
}
