#include "cycle/facilities.h"

static _Atomic unsigned lost;
static const char *_Atomic first_reason = "";

void facilities_init(enum barrier_kind wanted, bool collect)
{
    lost = ((1U << wanted) - 1) | (collect ? 0 : FACILITY_COLLECTION);
}

bool facilities_have(enum facility facility)
{
    return !(lost & facility);
}

enum barrier_kind facilities_barrier(void)
{
    if (lost & (FACILITY_THREAD | FACILITY_COLLECTION))
        return BARRIER_NONE;
    return (enum barrier_kind)lowest_bit(~lost);
}

void facilities_lose(unsigned facilities, const char *reason)
{
    enum barrier_kind before = facilities_barrier();
    unsigned newly = facilities & ~atomic_fetch_or(&lost, facilities);
    if ((newly & FACILITY_COLLECTION) || (!*first_reason && facilities_barrier() != before))
        first_reason = reason;
}

const char *facilities_reason(void)
{
    return first_reason;
}
