#include "os/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <time.h>

#include "arch/cpu.h"
#include "os/syscall.h"

/* Not through the vDSO, which on some machines makes the call itself and would be trapped. */
static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    os_syscall(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

uint64_t os_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t os_time_of_day(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t os_thread_cpu_time(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t os_process_cpu_time(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds)
{
    struct timespec timeout = {(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    os_syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected,
               nanoseconds == FOREVER ? NULL : &timeout);
}

void os_wake_all(_Atomic uint32_t *word)
{
    os_syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void os_sleep(uint64_t nanoseconds)
{
    static _Atomic uint32_t never_woken;
    os_wait(&never_woken, 0, nanoseconds);
}

bool os_spin(_Atomic uint32_t *word, uint32_t expected)
{
    enum { SPINS = 400 };
    for (int i = 0; i < SPINS; i++) {
        if (atomic_load(word) != expected)
            return true;
        cpu_relax();
    }
    return false;
}
