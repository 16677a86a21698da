#include "cycle/errand.h"

#include "cycle/collector.h"
#include "os/task.h"
#include "world/masks.h"
#include "world/region.h"

static struct {
    struct lock turn;
    struct task task;
    struct table memory;
    const struct errand *errand;
    bool may_run_cycles, may_start_thread;
} current;

static void errand_main(void)
{
    is_marker_thread = true;
    task_take_own_descriptors(current.errand->error_descriptor);
    task_lift_protection_keys();
    current.errand->body(current.may_run_cycles, current.errand->data);
}

static long start_and_wait(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    struct table *memory = &current.memory;
    memory->capacity = task_memory_size();
    if (current.may_start_thread && table_grow(memory, memory->capacity) &&
        task_start(&current.task, range_at((uintptr_t)memory->base, memory->capacity), errand_main))
        task_wait_until_gone(&current.task);
    else
        current.errand->body(current.may_run_cycles, current.errand->data);
    return 0;
}

/* No handler of the program's may run meanwhile: it might call exit, and wait for this very turn.
 */
void errand_run(struct thread *self, const struct errand *errand, bool may_start_thread)
{
    const os_sigset blocked = mask_block_more(~(WITHHOLDABLE_SIGNALS | SIGNAL_BIT(SIGNAL_SETXID)));
    const os_sigset unblocked =
        os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGNAL_SETXID)) & SIGNAL_BIT(SIGNAL_SETXID);
    while (!lock_try(&current.turn, LOCK_ANYONE))
        region_wait(self, &current.turn.holder, LOCK_ANYONE, MILLISECOND);
    collector_hold(self);
    current.errand = errand;
    current.may_run_cycles = collector_prepare(self);
    current.may_start_thread = may_start_thread;
    region_run_undisturbed(self, start_and_wait, NULL);
    collector_release();
    lock_release(&current.turn);
    os_sigmask(SIG_BLOCK, unblocked);
    os_sigmask(SIG_UNBLOCK, blocked);
}

void errand_reset(void)
{
    lock_reset(&current.turn);
    current.task = (struct task){0};
}
