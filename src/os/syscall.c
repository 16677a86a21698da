#include "os/syscall.h"

#include <sys/prctl.h>

#include "arch/entry.h"
#include "os/sandbox.h"

long os_attempt(const struct system_call *call)
{
    return sandbox_perform(call);
}

bool os_dispatch_on(const volatile char *selector)
{
    return os_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, os_exempt_start,
                      os_exempt_end - os_exempt_start, selector) == 0;
}

void os_dispatch_exempt_ours(struct system_call *call)
{
    uintptr_t *arguments = call->arguments;
    uintptr_t start = (uintptr_t)os_exempt_start, end = (uintptr_t)os_exempt_end;
    if (arguments[1] != PR_SYS_DISPATCH_ON || arguments[2] + arguments[3] < arguments[2] ||
        (arguments[2] && !arguments[3]))
        return;
    if (arguments[3]) {
        start = min_size(start, arguments[2]);
        end = max_size(end, arguments[2] + arguments[3]);
    }
    arguments[2] = start;
    arguments[3] = end - start;
}

bool os_dispatch_off(void)
{
    return os_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF) == 0;
}
