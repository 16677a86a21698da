/* Programs made of named cases. They use libc alone, and know of no collector.
 *
 * With no argument such a program lists its cases as GROUP/CASE, where the group is the source
 * file. With one, it runs that case and then judges its own peak memory. */
#ifndef GLEANER_TESTS_CASE_H
#define GLEANER_TESTS_CASE_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define PAGE ((size_t)4096)

enum {
    EXIT_UNBOUNDED = 3, /* right results, but the leak stayed */
    EXIT_SKIP = 77,
};

struct test_case {
    const char *file, *name;
    void (*run)(void);
};

/* Starts the definition of a case. The linker gathers them. */
#define CASE(name)                                            \
    static void name(void);                                   \
    static const struct test_case *const name##_entry         \
        __attribute__((used, section("test_cases"))) =        \
            &(const struct test_case){__FILE__, #name, name}; \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

/* Any thread or signal handler may call these two. */
_Noreturn void check_failed(const char *file, int line, const char *condition);
_Noreturn void skip(const char *reason);

/* The program's arguments, for cases that execute it again. */
extern char **arguments;

/* The peak that shows that a leak was reclaimed. A case with much live data raises it. */
extern size_t bound_mib;

/* 0 or EXIT_UNBOUNDED. */
int memory_verdict(void);

/* For a child that will not return from its case. It leaks a third of the usual amount, and exits
 * with EXIT_UNBOUNDED if that stays. */
void leak_and_judge_child(void);

#endif
