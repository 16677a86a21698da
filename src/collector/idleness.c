#include "collector/idleness.h"

#include "barrier/facilities.h"
#include "collector/confinement.h"
#include "collector/throttle.h"
#include "heap/heap.h"
#include "os/clock.h"
#include "spans/units.h"
#include "threads/sharers.h"

#define QUIET_TIME SECOND

/* A daemon that only answers its timers counts as quiet. */
#define QUIET_CHANGE (64 * KIB)

/* A heap of less is not worth a cycle. */
#define LEAST_WORTH (8 * MIB)

static struct {
    size_t in_use; /* when it last changed much */
    uint64_t since;
    bool has_lasted;
    bool is_served; /* the last cycle was for it, and little has changed since */
} idleness;

static bool has_changed(size_t by)
{
    const size_t in_use = heap.in_use;
    return max_size(in_use, idleness.in_use) - min_size(in_use, idleness.in_use) > by;
}

void idleness_begin(void)
{
    idleness.in_use = heap.in_use;
    idleness.since = os_now();
}

bool idleness_is_expected(void)
{
    return !idleness.is_served && throttle_paces_by_cost() &&
           heap.in_use + units_idle_bytes() >= LEAST_WORTH && !has_changed(QUIET_CHANGE);
}

/* No thread of the program's prepares for this cycle. */
static bool is_safe_to_begin(void)
{
    return facilities_have(FACILITY_COLLECTION) && !sharers_exist() && confinement_is_known();
}

bool idleness_look(void)
{
    if (has_changed(idleness.is_served ? LEAST_WORTH : QUIET_CHANGE)) {
        idleness.is_served = false;
        idleness_begin();
    }
    if (!idleness_is_expected() || os_now() - idleness.since < QUIET_TIME ||
        !throttle_has_rested_for(heap.in_use))
        return false;
    idleness.has_lasted = is_safe_to_begin();
    idleness.is_served = !idleness.has_lasted;
    return idleness.has_lasted;
}

bool idleness_has_lasted(void)
{
    idleness.is_served = idleness.has_lasted;
    idleness.has_lasted = false;
    return idleness.is_served;
}
