#include "gc/pressure.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "alloc/room.h"
#include "gc/finalizers.h"
#include "gc/pace.h"
#include "gc/settings.h"
#include "os/syscall.h"

/* Less than this from malloc is left to the guests' own pace. A registration is paced like an
 * allocation of that share of it. */
#define LEAST_BORROWED MIB
enum { PACED_SHARE = 16 };

/* The registrations between two looks at the descriptors. The gap grows while collecting frees
 * none. */
enum { LEAST_GAP = 16, LONGEST_GAP = 1 << 20 };

static _Atomic size_t registrations, next_look, gap = LEAST_GAP;

/* The kernel hands out the lowest that is free, so one that is open tells how many are. */
static bool descriptors_are_scarce(void)
{
    struct rlimit limit = {0};
    return os_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) == 0 &&
           limit.rlim_cur <= INT32_MAX &&
           !os_failed(os_syscall(SYS_fcntl, limit.rlim_cur - limit.rlim_cur / 4, F_GETFL));
}

static void look_at_descriptors(struct thread *self)
{
    const bool are_scarce = descriptors_are_scarce();
    gap = are_scarce ? min_size(2 * gap, LONGEST_GAP) : LEAST_GAP;
    next_look = registrations + gap;
    if (are_scarce && !gc_settings.collects_only_on_request)
        pace_collect(self, gc_settings.should_stop);
}

void pressure_note_finalizer(struct thread *self)
{
    if (self->busy)
        return;
    if (++registrations >= next_look)
        look_at_descriptors(self);
    if (pace_borrowed_bytes() >= LEAST_BORROWED)
        pace_allocation(self, LEAST_BORROWED / PACED_SHARE);
    if (finalizers_want_attention())
        flush_cache(self);
}
