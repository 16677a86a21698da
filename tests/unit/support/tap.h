/* TAP for C programs. Each test runs in a process of its own, so it starts with no heap, and a
 * crash or a hang fails that test alone. */
#ifndef GLEANER_TESTS_TAP_H
#define GLEANER_TESTS_TAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The test passes if `body` returns. It sees the caller's variables as they are now. */
__attribute__((format(printf, 2, 3))) void test(void (*body)(void), const char *format, ...);

/* Prints the plan. Returns the exit status. */
int tests_done(void);

/* For any thread of a test. */

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define CHECK_EQUAL(found, wanted) \
    check_equal(__FILE__, __LINE__, #found, (uint64_t)(found), (uint64_t)(wanted))

_Noreturn void fail(const char *file, int line, const char *condition);
void check_equal(const char *file, int line, const char *name, uint64_t found, uint64_t wanted);
_Noreturn void skip(const char *reason);

/* Whether `body`, in a further process, dies of SIGABRT with `message` on standard error. */
bool aborts_saying(void (*body)(void), const char *message);

#endif
