#include "runtime/startup.h"

#include <sys/auxv.h>

#include "barrier/mprotect.h"
#include "base/report.h"
#include "cycle/collector.h"
#include "cycle/facilities.h"
#include "leak/ledger.h"
#include "leak/lost.h"
#include "leak/suspects.h"
#include "mark/scan.h"
#include "os/task.h"
#include "runtime/binding.h"
#include "runtime/calls.h"
#include "runtime/confinement.h"
#include "runtime/control.h"
#include "runtime/environment.h"
#include "runtime/leaks.h"
#include "runtime/output.h"
#include "runtime/reporter.h"
#include "runtime/strangers.h"
#include "runtime/tracking.h"
#include "world/mappings.h"
#include "world/region.h"
#include "world/world.h"

_Static_assert((int)OPTION_BARRIER_MPROTECT == BARRIER_MPROTECT &&
                   (int)OPTION_BARRIER_UFFD == BARRIER_UFFD &&
                   (int)OPTION_BARRIER_NONE == BARRIER_NONE,
               "the option lists the barriers in their order");

struct options options;

/* Returns whether there are any. */
static bool read_options(void)
{
    options_set_defaults(&options);
    const char *settings = getauxval(AT_SECURE) ? NULL : environment_find(OPTIONS_VARIABLE);
    struct text error = TEXT(512);
    text_add(&error, OPTIONS_VARIABLE ": ");
    if (settings && !options_parse(&options, settings, &error)) {
        report(error.bytes);
        os_syscall(SYS_exit_group, EXIT_GLEANER_FAILED);
    }
    return settings;
}

static void lose_trap(void)
{
    facilities_lose(FACILITY_MPROTECT, "a thread could not turn Syscall User Dispatch on");
    mprotect_lapse();
}

static bool prepare_cycle(void)
{
    confinement_prepare_cycle(&options);
    return strangers_have_left() && fork_check_witness();
}

static enum purpose purpose_of_cycles(void)
{
    if (options.leaks || options.reclaim == OPTION_RECLAIM_OFF)
        return PURPOSE_SUSPECT;
    return options.reclaim == OPTION_RECLAIM_CAUTIOUS ? PURPOSE_RECLAIM_CAUTIOUSLY
                                                      : PURPOSE_RECLAIM;
}

static void start_leak_hunting(void)
{
    if (runtime_may_hunt_leaks() || options.reclaim == OPTION_RECLAIM_CAUTIOUS)
        suspects_init();
    if (runtime_may_hunt_leaks()) {
        ledger_init();
        lost_init();
        reporter_init(&options);
    }
    if (options.leaks) {
        tracking_init(options.frames);
        world.shuts_fast_paths = true;
        scan_is_strict = true;
    }
    if (purpose_of_cycles() == PURPOSE_SUSPECT)
        options.free = OPTION_FREE_NOW; /* no cycle would finish the job */
}

static void start(void)
{
    confinement_init();
    if (read_options()) { /* or the pages of the paths stay untouched, which short programs notice
                           */
        confinement_provide_for(&options);
        output_init(&options);
    }
    arena_init();
    heap_init(barrier_open);
    barrier_init();
    scan_init();
    regions_init();
    mappings_init();
    fork_init();
    binding_init();
    start_leak_hunting();
    world.hooks = (struct world_hooks){.fault = mprotect_take_fault,
                                       .pin = mprotect_pin,
                                       .lapse = mprotect_lapse,
                                       .trap_failed = lose_trap,
                                       .dying = leaks_finish_by_signal,
                                       .trapped = calls_make_trapped};
    facilities_init((enum barrier_kind)options.barrier,
                    options.reclaim != OPTION_RECLAIM_OFF || runtime_may_hunt_leaks());
    collector_init(
        &(struct collector_settings){.pacer = {.growth = options.growth, .limit = options.limit},
                                     .cycle = {.pause_budget = options.pause * MICROSECOND,
                                               .markers = (unsigned)options.markers,
                                               .verify = options.verify},
                                     .purpose = purpose_of_cycles(),
                                     .stress = options.stress,
                                     .markers = (unsigned)options.markers,
                                     .prepare_cycle = prepare_cycle,
                                     .has_caller = options.control ? control_has_caller : NULL,
                                     .serve = options.control ? control_serve : NULL,
                                     .log = output_has_log() ? output_log : NULL,
                                     .log_needs_standard_error = output_logs_to_standard_error()});
}

struct thread *runtime_enter_slowly(void)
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
    if (fork_went_unseen())
        fork_catch_up();
    return thread_self();
}

struct thread *runtime_enter_alone(void)
{
    struct thread *self = runtime_enter();
    return self && !self->lent && (!world.has_strangers || self->tid == os_tid()) ? self : NULL;
}
