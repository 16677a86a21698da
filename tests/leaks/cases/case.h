/* Programs whose leaks are known to the byte. They use libc alone.
 *
 * With no argument such a program lists its cases, and what each should give. With one, it runs
 * that case. A case expects a list of leaks, with "; " between them, each of the form
 *
 *     KIND BYTES/BLOCKS [holding BYTES/BLOCKS] [in FUNCTION] [freeing in FUNCTION]
 *
 * The first function is in the stack of the allocation, and is by default the case's own. The
 * second is in the stack of the free that lost it; without it there must be no such stack. */
#ifndef GLEANER_TESTS_LEAKS_CASE_H
#define GLEANER_TESTS_LEAKS_CASE_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NOINLINE __attribute__((noinline))
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))
#define KILLED_BY(signal) (128 + (signal))

struct known_case {
    const char *file, *name, *leaks;
    int status;
    void (*run)(void);
};

#define ENDING_CASE(name, status, leaks)                                                 \
    static void name(void);                                                              \
    static const struct known_case name##_case = {__FILE__, #name, leaks, status, name}; \
    static const struct known_case *const name##_entry                                   \
        __attribute__((used, section("known_cases"))) = &name##_case;                    \
    static NOINLINE void name(void)
#define CASE(name, leaks) ENDING_CASE(name, 0, leaks)

struct node {
    struct node *next, *other;
    char payload[24];
};

extern void *volatile kept;
extern const char *program;

__attribute__((noreturn)) void give_up(const char *condition);

void *make(size_t size);
void lose(size_t size);

/* Nodes that lead from the result to `*last`. */
struct node *make_list(int length, struct node **last);
struct node *make_ring(int length);

/* Overwrites dead frames and scratch registers, as further work would. */
void move_on(void);

pthread_t start(void *(*body)(void *), void *argument);
void *join(pthread_t thread);

/* One thread tells another that it has got this far. */
void announce(void);
void await_announcement(void);

/* On its way to a wait, a thread may still have a lost block in a register or in its red zone. */
void await_sleep(pid_t thread);

/* Runs `body` in a child, and returns its status as a shell would. */
int in_child(void (*body)(void));

/* A function of a library in the current directory, which is built from plugin.c. */
void (*plugin_function(void *plugin, const char *name))(void);

#ifdef __cplusplus
}
#endif

#endif
