/* Checked short forms of the calls that many cases make. */
#ifndef GLEANER_TESTS_SYSTEM_H
#define GLEANER_TESTS_SYSTEM_H

#include <mqueue.h>
#include <sched.h>

#include "case.h"

enum { NOBODY = 65534, NAP_MS = 15 };
#define NANOSECONDS_PER_MS 1000000L

/* The wait in `condition` must last its whole NAP_MS. */
#define CHECK_FULL_NAP(condition)                \
    do {                                         \
        double start = now_ms();                 \
        CHECK(condition);                        \
        CHECK(now_ms() - start >= NAP_MS - 0.5); \
    } while (0)

double now_ms(void);

/* NAP_MS as a length, and as a deadline. */
extern const struct timespec nap;
struct timespec end_of_nap(clockid_t clock);

pthread_t thread_start(void *(*body)(void *), void *argument);
void *thread_join(pthread_t thread);
void *idle_thread_main(void *unused);

pid_t fork_checked(void);
int wait_status(pid_t child);

/* Waits for a child, and exits as it did. */
_Noreturn void exit_like(pid_t child);

/* `body` runs in a child, which must die of `signal_number`. It leaves no core. */
void expect_death(int signal_number, void (*body)(void));

void handle_signal(int number, void (*handler)(int, siginfo_t *, void *), int flags);

/* Sends SIGALRM at this interval; 0 stops it. */
void tick_every(long microseconds);

/* Private, anonymous and writable. */
void *map_memory(size_t bytes);

/* Over loopback. The first end is the one that was accepted. Both have small buffers. */
void connect_by_tcp(int ends[2]);

/* An empty message queue with no name, and room for one message. */
mqd_t queue_open(void);

/* For the calling thread and those that it starts. Returns the processors that it had. */
cpu_set_t keep_to_one_processor(void);

/* Executes the case again under a resource limit. It returns only in that second run. */
void restart_with_limit(int resource, rlim_t value);

void allow_signal(int number, bool allowed);
bool signal_is_blocked(int number);

/* Loads the library that is built from plugin.c. */
void *plugin_open(int flags);

/* A system call that passes no symbol of libc. Returns its result or -errno. */
static inline long raw_syscall(long number, long first, long second, long third, long fourth)
{
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

/* Xorshift; the state must not be 0. */
static inline uint64_t next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    return *state ^= *state << 17;
}

#endif
