#include "start/startup.h"

#include "alloc/perturb.h"
#include "barrier/barrier.h"
#include "binding/binding.h"
#include "collector/collector.h"
#include "collector/confinement.h"
#include "delivery/delivery.h"
#include "mark/scan.h"
#include "os/report.h"
#include "output/log.h"
#include "output/outlet.h"
#include "process/checks.h"
#include "process/control.h"
#include "process/fork.h"
#include "process/profiles.h"
#include "process/statistics.h"
#include "roots/mappings.h"
#include "signals/actions.h"
#include "spans/spans.h"
#include "start/rival.h"
#include "threads/region.h"
#include "threads/sharers.h"

static void open_log(void)
{
    const long result = log_try(options.log);
    log_direct(options.log);
    if (result == 0)
        return;
    struct text path = TEXT(600);
    outlet_expand_path(options.log, &path);
    report_file_error("write the log", result, path.bytes);
}

static void start(void)
{
    confinement_init();
    const bool has_options = options_load();
    policy_choose();
    if (has_options) { /* or short programs would pay for touching the pages of the paths */
        confinement_provide_for_options();
        options_anchor_paths();
        open_log();
        statistics_init();
    }
    arena_init();
    heap_init();
    barrier_init();
    spans_init();
    actions_init(signal_entry);
    regions_init();
    witness_init();
    mappings_init();
    scan_init(policy->reading);
    binding_init();
    perturb_init();
    rival_displace();
    checks_init();
    policy_prepare(options.control);
    profiles_init();
    collector_init(options.control ? &control_service : NULL);
}

struct thread *library_enter_slowly(void)
{
    static struct lock lock;
    static atomic_bool started;
    if (!started) {
        os_sigset mask = os_sigmask(SIG_SETMASK, ALL_SIGNALS);
        lock_acquire(&lock);
        if (!started)
            start();
        started = true;
        lock_release(&lock);
        os_sigmask(SIG_SETMASK, mask);
    }
    if (witness_saw_fork())
        fork_catch_up();
    return thread_self();
}

struct thread *library_enter_alone(void)
{
    struct thread *self = library_enter();
    return self && !self->lent && !sharers_include_caller(self) ? self : NULL;
}
