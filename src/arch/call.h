/* A system call as data, and the instruction that makes one. Any thread or handler may use it. */
#ifndef GLEANER_ARCH_CALL_H
#define GLEANER_ARCH_CALL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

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

#endif
