#include "runtime/startup.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "barrier/mprotect.h"
#include "base/report.h"
#include "cycle/collector.h"
#include "cycle/facilities.h"
#include "runtime/calls.h"
#include "runtime/confinement.h"
#include "runtime/output.h"
#include "runtime/strangers.h"
#include "world/mappings.h"
#include "world/region.h"
#include "world/world.h"

_Static_assert((int)OPTION_BARRIER_MPROTECT == BARRIER_MPROTECT &&
                   (int)OPTION_BARRIER_UFFD == BARRIER_UFFD &&
                   (int)OPTION_BARRIER_NONE == BARRIER_NONE,
               "the option lists the barriers in their order");

struct options options;

/* Not getenv: a program may bring its own, as bash does, which does not work before main. And
 * before libc's constructor, the environment is only on the stack: after argc, argv and a NULL. */
static const char *find_variable(const char *name)
{
    const uintptr_t *argc = libc_stack_end;
    char *const *entry = environ ? environ : (char *const *)argc + *argc + 2;
    for (size_t length = strlen(name); *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

static void read_options(void)
{
    options_set_defaults(&options);
    const char *settings = getauxval(AT_SECURE) ? NULL : find_variable(OPTIONS_VARIABLE);
    struct text error = TEXT(512);
    text_add(&error, OPTIONS_VARIABLE ": ");
    if (settings && !options_parse(&options, settings, &error)) {
        report(error.bytes);
        os_syscall(SYS_exit_group, EXIT_GLEANER_FAILED);
    }
}

static void lose_trap(void)
{
    facilities_lose(FACILITY_MPROTECT, "a thread could not turn Syscall User Dispatch on");
    mprotect_lapse();
}

static bool prepare_cycle(void)
{
    confinement_probe(options.markers > 0);
    return strangers_have_left() && fork_check_witness();
}

static void start(void)
{
    confinement_init();
    read_options();
    output_init(&options);
    arena_init();
    heap_init(barrier_open);
    barrier_init();
    regions_init();
    mappings_init();
    fork_init();
    world.hooks = (struct world_hooks){.fault = mprotect_take_fault,
                                       .pin = mprotect_pin,
                                       .trap_failed = lose_trap,
                                       .trapped = calls_make_raw};
    facilities_init((enum barrier_kind)options.barrier, options.reclaim != OPTION_RECLAIM_OFF);
    collector_init(&(struct collector_settings){
        .pacer = {.growth = options.growth, .limit = options.limit},
        .cycle = {.pause_budget = options.pause * MICROSECOND, .verify = options.verify},
        .stress = options.stress,
        .markers = (unsigned)options.markers,
        .prepare_cycle = prepare_cycle,
        .log = *options.log ? output_log : NULL,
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
    return self && !self->lent && !world.has_strangers ? self : NULL;
}
