/* The functions of gleaner.h. */
#pragma GCC visibility push(default)
#include "gleaner.h"
#pragma GCC visibility pop

#include "cycle/collector.h"
#include "cycle/tracked.h"
#include "interpose.h"
#include "runtime/allocate.h"
#include "runtime/leaks.h"
#include "world/held.h"

void gleaner_collect(void)
{
    struct thread *self = runtime_enter_alone();
    if (self)
        collector_collect(self);
}

int gleaner_step(size_t bytes)
{
    struct thread *self = runtime_enter_alone();
    return self && allocate_enter() && collector_step(self, bytes);
}

void gleaner_get_stats(struct gleaner_stats *stats)
{
    runtime_enter();
    stats_read(stats);
}

int gleaner_check_leaks(void)
{
    return leaks_check(runtime_enter_alone());
}

void gleaner_keep(const void *address)
{
    runtime_enter();
    held_for_good((uintptr_t)address);
}

void *gleaner_malloc_leaf(size_t size)
{
    return allocate_of_kind(KIND_LEAF, size, CALLER);
}

void *gleaner_malloc_tracked(size_t size)
{
    return allocate_of_kind(KIND_TRACKED, size, CALLER);
}

/* The store comes first. A whole cycle could pass after the shading, and the next one blacken the
 * holder. Meanwhile the value is in a register, where a pause finds it. */
void gleaner_store(void *place, const void *value)
{
    memcpy(place, &value, sizeof value);
    atomic_signal_fence(memory_order_seq_cst);
    struct thread *self = UNLIKELY(tracked_need_barriers) ? allocate_enter() : NULL;
    if (self)
        tracked_shade(self, (uintptr_t)value);
}

void gleaner_touch(const void *holder)
{
    if (UNLIKELY(tracked_need_barriers))
        tracked_touch((uintptr_t)holder);
}
