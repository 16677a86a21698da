#include "os/sandbox.h"

#include <linux/audit.h>
#include <stdatomic.h>
#include <string.h>

#include "os/bpf.h"
#include "os/entry.h"

enum { CALL_NUMBERS = 512 };

THREAD_LOCAL const struct filter *thread_filters;
const struct filter *_Atomic process_filters;
static atomic_bool forbidden_calls[CALL_NUMBERS];

void sandbox_set_forbidden(long number, bool forbidden)
{
    forbidden_calls[number] = forbidden;
}

static bool chain_allows(const struct filter *filter, const struct system_call *call)
{
    struct seccomp_data data = {.nr = (int)call->number,
                                .arch = AUDIT_ARCH_X86_64,
                                .instruction_pointer = (uintptr_t)os_exempt_start};
    memcpy(data.args, call->arguments, sizeof data.args);
    for (; filter; filter = filter->older) {
        uint32_t action = bpf_run(filter->code, filter->length, &data) & SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
            return false;
    }
    return true;
}

bool sandbox_allows(const struct system_call *call)
{
    const struct filter *own = thread_filters, *shared = process_filters;
    return !forbidden_calls[call->number] && (LIKELY(!own) || chain_allows(own, call)) &&
           (LIKELY(shared == own || !shared) || chain_allows(shared, call));
}
