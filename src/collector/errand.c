#include "collector/errand.h"

#include "collector/collector.h"
#include "os/clock.h"
#include "threads/region.h"
#include "threads/worker.h"

static struct {
    struct lock turn;
    struct worker worker;
    const struct errand *errand;
    bool may_run_cycles, may_start_thread;
} current;

static void run_body(void)
{
    current.errand->body(current.may_run_cycles, current.errand->data);
}

static long start_and_wait(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    const bool has_thread =
        current.may_start_thread &&
        worker_start(&current.worker, run_body, current.errand->error_descriptor);
    if (has_thread)
        worker_wait_until_gone(&current.worker);
    else
        run_body();
    return 0;
}

/* No handler of the program's may run meanwhile: it might call exit, and wait for this very turn.
 */
void errand_run(struct thread *self, const struct errand *errand, bool may_start_thread)
{
    ASSERT(self == current_thread && !self->busy);
    const os_sigset blocked = mask_block_more(~(WITHHOLDABLE_SIGNALS | SIGNAL_BIT(SIGNAL_SETXID)));
    const os_sigset unblocked =
        os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGNAL_SETXID)) & SIGNAL_BIT(SIGNAL_SETXID);
    while (!lock_try(&current.turn, LOCK_ANYONE))
        region_wait(self, &current.turn.holder, LOCK_ANYONE, MILLISECOND);
    collector_suspend(self);
    current.errand = errand;
    current.may_run_cycles = collector_prepare(self);
    current.may_start_thread = may_start_thread;
    region_run_undisturbed(self, start_and_wait, NULL);
    collector_resume();
    lock_release(&current.turn);
    os_sigmask(SIG_BLOCK, unblocked);
    os_sigmask(SIG_UNBLOCK, blocked);
}

void errand_reset(void)
{
    lock_reset(&current.turn);
    worker_forget(&current.worker);
}
