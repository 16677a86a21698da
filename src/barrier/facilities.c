#include "barrier/facilities.h"

#include "os/assert.h"

static _Atomic unsigned lost;
static atomic_bool lacks_marker;
static const char *_Atomic first_reason = "";

void facilities_init(enum barrier_kind wanted, bool collect)
{
    lost |= ((1U << wanted) - 1) | (collect ? 0 : FACILITY_COLLECTION);
}

bool facilities_have(enum facility facility)
{
    return !(lost & facility);
}

enum barrier_kind facilities_barrier(void)
{
    if (lacks_marker || (lost & FACILITY_COLLECTION))
        return BARRIER_NONE;
    return (enum barrier_kind)lowest_bit(~lost);
}

void facilities_lose(unsigned facilities, const char *reason)
{
    ASSERT(reason);
    const unsigned before = atomic_fetch_or(&lost, facilities), newly = facilities & ~before;
    const unsigned in_use = 1U << lowest_bit(~before);
    if ((newly & FACILITY_COLLECTION) || (!*first_reason && (newly & in_use)))
        first_reason = reason;
}

void facilities_note_marker(bool started)
{
    lacks_marker = !started;
}

const char *facilities_reason(void)
{
    const char *reason = first_reason;
    return *reason || !lacks_marker ? reason : "there is no marker thread";
}
