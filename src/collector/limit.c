#include "collector/limit.h"

#include <math.h>

#include "heap/heap.h"
#include "os/cgroup.h"
#include "os/clock.h"
#include "os/proc.h"
#include "spans/units.h"

/* This part of a group's limit is left for code, sockets, page tables and our side tables. */
enum { MARGIN = 8 };

/* Where there is no limit, one is not looked for more often than this. */
#define REST SECOND

/* In bytes that the process may yet take, which are fewer than none if it has too many. */
struct reckoning {
    struct residence residence;
    size_t own; /* its part of what the groups count */
    double share, all;
};

/* Processes share a group's room in proportion to their size, so that a tree of workers does not
 * count on the same room many times over. */
static void take_share(struct memory_group group, void *data)
{
    struct reckoning *reckoning = data;
    if (!reckoning->own)
        reckoning->own = proc_own_anonymous_bytes();
    const size_t used = max_size(group.used, reckoning->residence.anonymous);
    const size_t own =
        group.used && reckoning->own ? reckoning->own : reckoning->residence.anonymous;
    const size_t usable = group.limit - group.limit / MARGIN;
    const double room = (double)usable - (double)used, share = room * (double)own / (double)used;
    reckoning->share = share < reckoning->share ? share : reckoning->share;
    reckoning->all = room < reckoning->all ? room : reckoning->all;
}

static size_t limit_with(double room)
{
    const double limit = (double)(heap_resident_bytes() + units_idle_bytes()) + room;
    return room == INFINITY ? 0 : limit < 1 ? 1 : (size_t)limit;
}

/* A share would go out of date, so a process that can no longer look takes all the room it saw. */
size_t limit_from_cgroups(void)
{
    static size_t last_seen;
    static uint64_t rest_ends;
    if (!last_seen && os_now() < rest_ends)
        return 0;
    rest_ends = os_now() + REST;

    struct reckoning reckoning = {
        .residence = proc_residence(), .share = INFINITY, .all = INFINITY};
    if (!reckoning.residence.anonymous || !cgroup_visit_limits(take_share, &reckoning))
        return last_seen;
    last_seen = limit_with(reckoning.all);
    return limit_with(reckoning.share);
}
