#include "runtime/confinement.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "cycle/collector.h"
#include "cycle/facilities.h"
#include "os/proc.h"
#include "os/sandbox.h"
#include "os/scout.h"
#include "syscalls/look.h"
#include "world/world.h"

static bool has_tried_calls, has_stepped_down;

void confinement_init(void)
{
    thread_filters = &no_filters;
    if (!proc_rules_out_seccomp())
        sandbox_suspect_filter();
}

static bool is_met(enum need need)
{
    for (size_t i = 0; i < trial_count; i++)
        if (trials[i].need == need && !sandbox_allows(&trials[i].call))
            return false;
    return true;
}

static void step_down(void)
{
    if (!is_met(NEED_SIGNALS))
        world.cannot_defer = true;
    facilities_lose((is_met(NEED_BARRIER) ? 0 : FACILITY_MPROTECT) |
                        (is_met(NEED_CYCLES) && !world.cannot_defer ? 0 : FACILITY_COLLECTION),
                    "a seccomp filter forbids a system call that it takes");
}

/* markers=0 is how a user says that clone may be fatal. A leak check is no use without its sockets,
 * though, and a parent that made this process under the same filters has shown that clone is safe.
 */
static void try_calls(const struct options *options)
{
    if (has_tried_calls)
        return;
    has_tried_calls = true;
    if (options->markers > 0 || (options->leaks && proc_parent_has_same_filters()))
        scout_try_calls(options->leaks || options->control);
    if (!is_met(NEED_SIGNALS))
        world.cannot_defer = true;
}

void confinement_provide_for(const struct options *options)
{
    if (sandbox_suspects_filter() &&
        (options->leaks || options->control || *options->log || *options->stats))
        try_calls(options);
}

/* Inline assembly passes no wrapper. The kernel tells only whether the calling thread has a filter,
 * and we ask only where the barrier is about to call prctl anyway. */
static void look_for_unseen_filter(void)
{
    if (!sandbox_suspects_filter() && !all_filters && facilities_have(FACILITY_MPROTECT) &&
        os_syscall(SYS_prctl, PR_GET_SECCOMP) > 0)
        sandbox_suspect_filter();
}

void confinement_prepare_cycle(const struct options *options)
{
    look_for_unseen_filter();
    if (!sandbox_suspects_filter() || has_stepped_down)
        return;
    has_stepped_down = true;
    try_calls(options);
    step_down();
}

#define ALLOW_CALL(number) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static const struct sock_filter strict_mode[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    ALLOW_CALL(SYS_read),
    ALLOW_CALL(SYS_write),
    ALLOW_CALL(SYS_exit),
    ALLOW_CALL(SYS_rt_sigreturn),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
};

/* Returns NULL if the kernel is going to refuse the call, or if it installs nothing. */
static struct filter *copy_filter(const struct system_call *call)
{
    static struct filter forbids_everything;
    const uintptr_t *arguments = call->arguments;
    const bool by_prctl = call->number == SYS_prctl;
    struct sock_fprog program = {COUNT_OF(strict_mode), (struct sock_filter *)strict_mode};
    if (by_prctl ? arguments[1] == SECCOMP_MODE_FILTER
                 : (unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER) {
        if (!arguments[2] || !look_copy_in(&program, arguments[2], sizeof program))
            return NULL;
    } else if (by_prctl ? arguments[1] != SECCOMP_MODE_STRICT
                        : (unsigned)arguments[0] != SECCOMP_SET_MODE_STRICT || arguments[1]) {
        return NULL;
    }

    const size_t bytes = program.len * sizeof *program.filter;
    const long memory = os_syscall(SYS_mmap, NULL, sizeof(struct filter) + bytes,
                                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (os_failed(memory))
        return &forbids_everything;
    struct filter *filter = (struct filter *)memory;
    filter->older = thread_filters;
    filter->length = program.len;
    return look_copy_in(filter->code, (uintptr_t)program.filter, bytes) ? filter : NULL;
}

/* It stays there even if the kernel refuses it, which errs on the side of fewer calls. */
static void add_to_all(struct filter *filter)
{
    const struct filter *latest = all_filters;
    do
        filter->earlier = filter->length ? latest : NULL;
    while (!atomic_compare_exchange_weak(&all_filters, &latest, filter));
}

/* The copy stands before the filter does, and there is no marker until we have stepped down. */
long confinement_install(const struct request *request)
{
    const struct system_call *call = &request->call;
    struct filter *filter = copy_filter(call);
    if (!filter)
        return request_run(request);
    const uintptr_t flags = call->number == SYS_seccomp ? call->arguments[1] : 0;
    const struct filter *own = thread_filters, *shared = process_filters;
    collector_hold(request->self);
    collector_prepare(request->self); /* the last chance to probe */

    add_to_all(filter);
    if (flags & SECCOMP_FILTER_FLAG_TSYNC)
        sandbox_bind_all_threads(filter);
    thread_filters = filter;
    const long result = request_run_unstopped(request);
    if ((int)result == 0 || ((int)result > 0 && (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER))) {
        step_down();
    } else {
        thread_filters = own;
        if (flags & SECCOMP_FILTER_FLAG_TSYNC)
            process_filters = shared;
    }
    collector_release();
    return result;
}
