/* Raw system calls. They leave errno alone, are never cancellation points, and are exempt from
 * the dispatch trap, so any thread or signal handler may make them. */
#ifndef GLEANER_OS_SYSCALL_H
#define GLEANER_OS_SYSCALL_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* The dynamic TLS models may allocate on first use. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { SYSTEM_CALL_ARGUMENTS = 6 };

struct system_call {
    long number;
    uintptr_t arguments[SYSTEM_CALL_ARGUMENTS];
};
_Static_assert(offsetof(struct system_call, arguments) == 8, "entry.S knows this layout");

/* SYSTEM_CALL(SYS_read, fd, buffer, size), with the missing arguments zero. */
#define SYSTEM_CALL(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(call, a, b, c, d, e, f, ...)                                     \
    (&(struct system_call){(call),                                                          \
                           {(uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d), \
                            (uintptr_t)(e), (uintptr_t)(f)}})

/* Makes a call of the program's. Returns the kernel's result: -errno on failure. */
long os_perform(const struct system_call *call);

/* The same from outside the exempt range, so that it is trapped as the program's own would be. */
long os_perform_trappably(const struct system_call *call);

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
