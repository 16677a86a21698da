/* Raw system calls. They leave errno alone, are never cancellation points, and are exempt from
 * the dispatch trap, so any thread or signal handler may make them. */
#ifndef GLEANER_OS_SYSCALL_H
#define GLEANER_OS_SYSCALL_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "arch/call.h"

/* Makes a call of our own, or fails with EPERM where a seccomp filter might punish it. */
long os_attempt(const struct system_call *call);
#define os_syscall(...) os_attempt(SYSTEM_CALL(__VA_ARGS__))

static inline bool os_failed(long result)
{
    return result < 0 && result >= -4095;
}

/* Syscall User Dispatch: while the calling thread has it on and `*selector` is DISPATCH_TRAP,
 * its calls other than ours raise SIGSYS instead of running. */
enum { DISPATCH_ALLOW = 0, DISPATCH_TRAP = 1 };
bool os_dispatch_on(const volatile char *selector);
bool os_dispatch_off(void);

/* Widens the exempt range in the program's own request for dispatch, to take in our calls. */
void os_dispatch_exempt_ours(struct system_call *call);

#endif
