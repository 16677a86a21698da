#include "collector/ration.h"

#include <stdatomic.h>

#include "base/compiler.h"
#include "base/range.h"
#include "os/clock.h"

/* At first the threads together get one KiB in this time. It doubles with each half margin that
 * they take, so that a marker which gets no CPU for a while costs little memory. */
#define WAIT_PER_KIB (50 * MICROSECOND)
enum { MOST_DOUBLINGS = 7 };

#define LONGEST_WAIT SECOND

static struct {
    _Atomic uint32_t renewals;
    _Atomic uint32_t takers; /* never counted down, since a handler may jump out of the wait */
    _Atomic size_t taken;
} ration;

static THREAD_LOCAL uint32_t last_taken_before; /* a renewal */

uint64_t ration_take(size_t bytes, size_t margin)
{
    const uint32_t next = ration.renewals + 1;
    const size_t takers = last_taken_before == next ? ration.takers : ++ration.takers;
    last_taken_before = next;
    const size_t kib = min_size(bytes / KIB, LONGEST_WAIT / WAIT_PER_KIB);
    const size_t taken = atomic_fetch_add(&ration.taken, kib * KIB);
    const size_t doublings = min_size(taken / (margin / 2 + 1), MOST_DOUBLINGS);
    return min_size(kib * WAIT_PER_KIB * takers << doublings, LONGEST_WAIT);
}

void ration_renew(void)
{
    ration.takers = 0;
    ration.taken = 0;
    ration.renewals++;
}
