#include "os/sandbox.h"

#include <linux/audit.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "os/bpf.h"
#include "os/entry.h"

enum { OTHER_ADVICE = 511, CALL_NUMBERS };

THREAD_LOCAL const struct filter *thread_filters;
const struct filter *_Atomic process_filters, *_Atomic all_filters;
const struct filter no_filters;
static atomic_bool forbidden_calls[CALL_NUMBERS];

/* Filters often allow the one kind of advice that libc gives. */
static long number_of(const struct system_call *call)
{
    return call->number == SYS_madvise && call->arguments[2] != MADV_DONTNEED ? OTHER_ADVICE
                                                                              : call->number;
}

void sandbox_set_forbidden(const struct system_call *call, bool forbidden)
{
    forbidden_calls[number_of(call)] = forbidden;
}

static bool chain_allows(const struct filter *filter, bool of_all, const struct system_call *call)
{
    struct seccomp_data data = {.nr = (int)call->number,
                                .arch = AUDIT_ARCH_X86_64,
                                .instruction_pointer = (uintptr_t)os_exempt_start};
    memcpy(data.args, call->arguments, sizeof data.args);
    for (; filter && filter != &no_filters; filter = of_all ? filter->earlier : filter->older) {
        uint32_t action = bpf_run(filter->code, filter->length, &data) & SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
            return false;
    }
    return true;
}

bool sandbox_allows(const struct system_call *call)
{
    const struct filter *own = thread_filters, *shared = process_filters, *all = all_filters;
    if (forbidden_calls[number_of(call)])
        return false;
    if (LIKELY(!all))
        return true;
    return own ? chain_allows(own, false, call) &&
                     (shared == own || chain_allows(shared, false, call))
               : chain_allows(all, true, call);
}
