#include "gc/life.h"

#include "collector/collector.h"
#include "gc/declared.h"
#include "gc/finalizing.h"
#include "gc/host.h"
#include "gc/locks.h"
#include "gc/pace.h"
#include "gc/procedures.h"
#include "glibc/descriptors.h"
#include "options/current.h"
#include "os/report.h"

atomic_bool gc_has_started;

static void start(void)
{
    settings_read_environment();
    if (GC_find_leak)
        gc_refuse("GC_find_leak");
    if (policy->observer)
        gc_refuse("a leak check or a trial of a program that uses libgc's blocks");
    if (options.sample)
        report("sample= takes no samples of libgc's blocks, only of those from malloc");
    gc_settings.extra_bytes = GC_all_interior_pointers != 0;
    GC_least_plausible_heap_addr = (void *)heap.base;
    GC_greatest_plausible_heap_addr = (void *)(heap.base + HEAP_CAPACITY);
    if (!GC_stackbottom)
        GC_stackbottom = libc_stack_end;
    procedures_init();
    declared_init();
}

void gc_start(struct thread *self)
{
    records_lock(self);
    const bool is_first = !guest_present();
    if (is_first) {
        start();
        guest_admit(&guest_of_libgc);
    }
    records_unlock(self);
    pace_plan_again();
    gc_has_started = true;
    if (is_first)
        collector_start_serving(self);
}

void gc_at_fork(enum fork_stage stage)
{
    locks_at_fork(stage);
    if (stage != FORK_CHILD)
        return;
    host_reset();
    procedures_end_pause();
    pace_reset();
}
