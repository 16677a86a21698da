#include "world/faults.h"

#include "world/thread.h"

static struct withheld taken_by_markers;
static _Atomic uint32_t returns;

os_sigset faults_admit(void)
{
    const os_sigset blocked = os_sigmask(SIG_BLOCK, 0) & PEEK_SIGNALS;
    if (blocked && current_thread && !current_thread->handling)
        current_thread->admitted = blocked;
    if (blocked)
        os_sigmask(SIG_UNBLOCK, blocked);
    return blocked;
}

void faults_shut_out(os_sigset admitted)
{
    if (!admitted)
        return;
    os_sigmask(SIG_BLOCK, admitted);
    if (current_thread && !current_thread->handling) {
        current_thread->admitted = 0;
    } else if (is_marker_thread && taken_by_markers.places) {
        withheld_give_back(&taken_by_markers, ALL_SIGNALS);
        returns++;
    }
}

void faults_withhold(const siginfo_t *info)
{
    withheld_add(&taken_by_markers, info);
}

bool faults_are_pending(void)
{
    os_sigset pending = 0;
    os_syscall(SYS_rt_sigpending, &pending, sizeof pending);
    return pending & WITHHOLDABLE_SIGNALS;
}

uint32_t faults_count_returns(void)
{
    return returns;
}

void faults_reset(void)
{
    taken_by_markers.places = 0;
}
