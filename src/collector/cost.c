#include "collector/cost.h"

#include "base/range.h"
#include "os/clock.h"

/* The program's threads take these, at no time that we could measure. */
#define FAULT_COST (5 * MICROSECOND)

static struct {
    _Atomic uint64_t total;
    uint64_t thread_time_at_start, idle_time;
    struct {
        uint64_t total, process_time, now;
    } last_end;
} cost;

void cost_begin_cycle(void)
{
    cost.thread_time_at_start = os_thread_cpu_time();
    cost.idle_time = cost.last_end.now ? os_now() - cost.last_end.now : FOREVER;
}

/* A program that waits for work loses nothing by a cycle, so the time between cycles is its too. */
struct cycle_cost cost_end_cycle(size_t faults, size_t growth)
{
    cost_add(os_thread_cpu_time() - cost.thread_time_at_start);
    const uint64_t total = cost.total, process_time = os_process_cpu_time();
    const uint64_t ours = total - cost.last_end.total + faults * FAULT_COST;
    const uint64_t all = process_time - cost.last_end.process_time;
    const uint64_t programs = max_size(max_size(all - min_size(all, ours), cost.idle_time), 1);
    cost.last_end.total = total;
    cost.last_end.process_time = process_time;
    cost.last_end.now = os_now();
    const double affordable = (double)growth * (double)ours / (double)programs;
    return (struct cycle_cost){ours,
                               affordable < (double)(SIZE_MAX / 2) ? (size_t)affordable : SIZE_MAX};
}

void cost_add(uint64_t nanoseconds)
{
    cost.total += nanoseconds;
}

void cost_add_apart(uint64_t nanoseconds)
{
    cost.total += nanoseconds;
    cost.last_end.total += nanoseconds;
}

uint64_t cost_total(void)
{
    return cost.total;
}

void cost_reset(void)
{
    cost.total = cost.last_end.total = cost.last_end.process_time = cost.last_end.now = 0;
}
