#include "threads/faults.h"

#include "os/syscall.h"
#include "threads/thread.h"
#include "threads/worker.h"

static struct withheld taken_by_workers;
static _Atomic uint32_t returns;

os_sigset faults_admit(void)
{
    ASSERT(thread_is_shielded());
    const os_sigset blocked = os_sigmask(SIG_BLOCK, 0) & PEEK_SIGNALS;
    if (blocked && current_thread)
        mask_note_admitted(&current_thread->masks, blocked);
    if (blocked)
        os_sigmask(SIG_UNBLOCK, blocked);
    return blocked;
}

void faults_shut_out(os_sigset admitted)
{
    if (!admitted)
        return;
    os_sigmask(SIG_BLOCK, admitted);
    if (current_thread) {
        mask_note_admitted(&current_thread->masks, 0);
    } else if (is_worker_thread && taken_by_workers.places) {
        withheld_give_back(&taken_by_workers, ALL_SIGNALS);
        returns++;
    }
}

void faults_withhold(const siginfo_t *info)
{
    ASSERT(is_worker_thread);
    withheld_add(&taken_by_workers, info);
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
    taken_by_workers.places = 0;
}
