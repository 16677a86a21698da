#include "signals/withheld.h"

#include <string.h>

#include "base/bitmap.h"
#include "os/assert.h"
#include "os/syscall.h"
#include "os/task.h"

/* The kernel carries 48 bytes of a siginfo, and a queued signal uses 32. */
enum { STAMP_PLACE = 40 };
static const char stamp[8] = "thread";

void signal_stamp_for_thread(siginfo_t *info)
{
    if (info->si_code == SI_QUEUE)
        memcpy((char *)info + STAMP_PLACE, stamp, sizeof stamp);
}

static bool is_for_thread(const siginfo_t *info)
{
    return info->si_code == SI_TKILL ||
           memcmp((const char *)info + STAMP_PLACE, stamp, sizeof stamp) == 0;
}

/* The kernel lets a thread forge a signal's sender only if it names itself as the target. Given a
 * thread's id, rt_sigqueueinfo sends to its whole process. */
void signal_send_again(const siginfo_t *info)
{
    const pid_t tid = os_tid();
    if (is_for_thread(info) || os_syscall(SYS_rt_sigqueueinfo, tid, info->si_signo, info) != 0)
        os_signal_thread(tid, info);
}

void withheld_add(struct withheld *withheld, const siginfo_t *info)
{
    ASSERT(signal_is_withholdable(info->si_signo));
    const os_sigset lower = WITHHOLDABLE_SIGNALS & (SIGNAL_BIT(info->si_signo) - 1);
    const unsigned place = 2 * (unsigned)__builtin_popcountll(lower) + is_for_thread(info);
    if (withheld->places >> place & 1)
        return;
    withheld->info[place] = *info;
    withheld->places |= 1U << place;
}

os_sigset withheld_signals(const struct withheld *withheld)
{
    os_sigset signals = 0;
    for (unsigned places = withheld->places; places; places &= places - 1)
        signals |= SIGNAL_BIT(withheld->info[lowest_bit(places)].si_signo);
    return signals;
}

void withheld_give_back(struct withheld *withheld, os_sigset wanted)
{
    for (unsigned places = withheld->places; places; places &= places - 1) {
        const unsigned bit = places & -places;
        const siginfo_t info = withheld->info[lowest_bit(bit)];
        /* A handler of ours may have come in between, and given it back. */
        if ((wanted & SIGNAL_BIT(info.si_signo)) &&
            (atomic_fetch_and(&withheld->places, ~bit) & bit))
            signal_send_again(&info);
    }
}
