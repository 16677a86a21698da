#include "collector/limit.h"

#include "heap/heap.h"
#include "os/cgroup.h"
#include "os/clock.h"
#include "os/proc.h"
#include "spans/units.h"

/* This part of a group's limit is left for code, sockets, page tables and our side tables. */
enum { MARGIN = 8 };

/* Where there is no limit, one is not looked for more often than this. */
#define REST SECOND

struct reckoning {
    size_t own; /* resident, and not a file's */
    size_t share;
};

/* Processes share a group's limit in proportion to their size, so that a tree of workers does not
 * count on the same room many times over. */
static void take_share(struct memory_group group, void *data)
{
    struct reckoning *reckoning = data;
    const size_t usable = group.limit - group.limit / MARGIN;
    const double part = (double)reckoning->own / (double)max_size(group.used, reckoning->own);
    reckoning->share = min_size(reckoning->share, (size_t)(part * (double)usable));
}

size_t limit_from_cgroups(void)
{
    static size_t limit;
    static uint64_t rest_ends;
    if (!limit && os_now() < rest_ends)
        return 0;
    rest_ends = os_now() + REST;

    struct reckoning reckoning = {proc_residence().anonymous, SIZE_MAX};
    if (!reckoning.own)
        return limit;
    const size_t in_heap = heap_resident_bytes() + units_idle_bytes();
    const size_t elsewhere = reckoning.own - min_size(reckoning.own, in_heap);
    cgroup_visit_limits(take_share, &reckoning);
    if (reckoning.share == SIZE_MAX)
        return limit = 0;
    return limit = max_size(reckoning.share, elsewhere + 1) - elsewhere;
}
