#include "os/sandbox.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <time.h>

#include "arch/entry.h"
#include "base/compiler.h"
#include "os/bpf.h"
#include "os/clock.h"

/* Those that bind the calling thread, those that bind every thread, and all that any has had. */
static THREAD_LOCAL const struct filter *thread_filters;
static const struct filter *_Atomic process_filters, *_Atomic all_filters;
static const struct filter no_filters;

enum verdict { UNTRIED, PASSED, FAILED };

static atomic_bool has_unread_filter, has_met_unseen_filter;
static _Atomic uint8_t verdicts[MAX_TRIALS];

/* The calls that are between their check and their return, by the parity of the round in which they
 * began. Each filter for all threads begins a round, so that later calls cannot hold it up. */
static _Atomic uint32_t round_number, calls_under_way[2];

void sandbox_init(void)
{
    thread_filters = &no_filters;
}

const struct filter *sandbox_thread_filters(void)
{
    return thread_filters;
}

void sandbox_inherit(const struct filter *filters)
{
    thread_filters = filters;
}

bool sandbox_knows_filters(void)
{
    return all_filters;
}

void sandbox_suspect_filter(void)
{
    has_unread_filter = true;
}

bool sandbox_suspects_filter(void)
{
    return has_unread_filter;
}

void sandbox_set_verdict(const struct trial *trial, bool passed)
{
    verdicts[trial - trials] = passed ? PASSED : FAILED;
}

static bool unread_filter_allows(const struct system_call *call)
{
    const struct trial *trial = trial_for(call);
    if (!trial)
        return false;
    const enum verdict verdict = verdicts[trial - trials];
    return verdict == UNTRIED ? trial->trust != TRUST_NONE : verdict == PASSED;
}

static uint32_t verdict_of(const struct filter *filter, const struct system_call *call,
                           uintptr_t origin)
{
    struct seccomp_data data = {
        .nr = (int)call->number, .arch = MACHINE_AUDIT_ARCH, .instruction_pointer = origin};
    memcpy(data.args, call->arguments, sizeof data.args);
    return bpf_run(filter->code, filter->length, &data);
}

static bool chain_allows(const struct filter *filter, bool of_all, const struct system_call *call)
{
    for (; filter && filter != &no_filters; filter = of_all ? filter->earlier : filter->older) {
        const uint32_t action =
            verdict_of(filter, call, (uintptr_t)os_exempt_start) & SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
            return false;
    }
    return true;
}

bool sandbox_minds_origin(const struct system_call *call, uintptr_t origin)
{
    for (const struct filter *filter = all_filters; filter; filter = filter->earlier)
        if (verdict_of(filter, call, origin) !=
            verdict_of(filter, call, (uintptr_t)os_exempt_start))
            return true;
    return false;
}

bool sandbox_finds_unseen_filter(void)
{
    if (sandbox_suspects_filter() || sandbox_knows_filters() ||
        sandbox_perform(SYSTEM_CALL(SYS_prctl, PR_GET_SECCOMP)) <= 0)
        return false;
    has_met_unseen_filter = true;
    return true;
}

bool sandbox_has_met_unseen_filter(void)
{
    return has_met_unseen_filter;
}

bool sandbox_allows(const struct system_call *call)
{
    const struct filter *own = thread_filters, *shared = process_filters, *all = all_filters;
    if (UNLIKELY(has_unread_filter) && !unread_filter_allows(call))
        return false;
    if (LIKELY(!all))
        return true;
    return own ? chain_allows(own, false, call) &&
                     (shared == own || chain_allows(shared, false, call))
               : chain_allows(all, true, call);
}

/* Only a thread of the program's can install a filter, and it first sends the marker away. */
long sandbox_perform(const struct system_call *call)
{
    _Atomic uint32_t *count = __libc_single_threaded ? NULL : &calls_under_way[round_number % 2];
    if (count)
        ++*count;
    const long result = sandbox_allows(call) ? os_perform(call) : -EPERM;
    if (count)
        --*count;
    return result;
}

/* A call that has not returned within a second is taken to be past the filters: it waits in the
 * kernel, or a signal handler has jumped out of it. */
static void bind_all_threads(const struct filter *filter)
{
    enum { NAPS = SECOND / MILLISECOND };
    uint32_t never_woken = 0;
    const struct system_call *nap = SYSTEM_CALL(SYS_futex, &never_woken, FUTEX_WAIT_PRIVATE, 0,
                                                (&(struct timespec){.tv_nsec = MILLISECOND}));
    const bool may_nap = sandbox_allows(nap); /* the new filter is not the kernel's yet */
    process_filters = filter;
    _Atomic uint32_t *count = &calls_under_way[round_number++ % 2];
    for (int naps = 0; (int32_t)*count > 0; naps++) {
        if (naps >= NAPS)
            *count = 0;
        else if (may_nap)
            os_perform(nap);
        else
            os_spin(count, *count);
    }
}

/* It stays there even if the kernel refuses it, which errs on the side of fewer calls. */
static void add_to_all(struct filter *filter)
{
    const struct filter *latest = all_filters;
    do
        filter->earlier = filter->length ? latest : NULL;
    while (!atomic_compare_exchange_weak(&all_filters, &latest, filter));
}

struct former_filters sandbox_add_filter(struct filter *filter, bool binds_all_threads)
{
    const struct former_filters former = {thread_filters, process_filters};
    filter->older = filter->length ? thread_filters : NULL;
    add_to_all(filter);
    if (binds_all_threads)
        bind_all_threads(filter);
    thread_filters = filter;
    return former;
}

void sandbox_withdraw_filter(struct former_filters former, bool bound_all_threads)
{
    thread_filters = former.own;
    if (bound_all_threads)
        process_filters = former.shared;
}

void sandbox_reset(void)
{
    calls_under_way[0] = calls_under_way[1] = 0;
}
