#include "os/syscall.h"

#include <sys/prctl.h>

#include "os/entry.h"
#include "os/sandbox.h"

long os_attempt(const struct system_call *call)
{
    return sandbox_allows(call) ? os_perform(call) : -EPERM;
}

bool os_dispatch_on(const volatile char *selector)
{
    return os_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, os_exempt_start,
                      os_exempt_end - os_exempt_start, selector) == 0;
}

bool os_dispatch_off(void)
{
    return os_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF) == 0;
}
