/* Time, and waiting on a word. Any thread or signal handler may call these. */
#ifndef GLEANER_OS_CLOCK_H
#define GLEANER_OS_CLOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)
#define FOREVER UINT64_MAX

/* In nanoseconds. The first is monotonic, and the second counts from 1970. */
uint64_t os_now(void);
uint64_t os_time_of_day(void);
uint64_t os_thread_cpu_time(void);
uint64_t os_process_cpu_time(void);

/* Sleeps while `*word` is `expected`, for at most `nanoseconds`. It may return early. */
void os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds);
void os_wake_all(_Atomic uint32_t *word);
void os_sleep(uint64_t nanoseconds);

/* Spins for a few microseconds while `*word` is `expected`. Returns whether it changed. */
bool os_spin(_Atomic uint32_t *word, uint32_t expected);

#endif
