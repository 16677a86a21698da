#include "os/borrowing.h"

#include "base/compiler.h"
#include "os/clock.h"

/* The child of a fork that nothing saw has no borrower to wait for. */
enum { MOST_NAPS = 100 };
#define NAP (10 * MILLISECOND)

static atomic_bool is_borrowing;
static _Atomic uint32_t returns; /* a futex */

void borrowing_begin(void)
{
    is_borrowing = true;
}

void borrowing_give_back(void)
{
    returns++;
    os_wake_all(&returns);
}

void borrowing_end(void)
{
    if (atomic_exchange(&is_borrowing, false))
        borrowing_give_back();
}

void borrowing_await_return(void)
{
    const uint32_t seen = returns;
    if (LIKELY(!is_borrowing) || os_spin(&returns, seen))
        return;
    for (int naps = 0; naps < MOST_NAPS && returns == seen; naps++)
        os_wait(&returns, seen, NAP);
    if (returns == seen)
        borrowing_end();
}
