/* What the library asks of the compiler beyond C11. */
#ifndef GLEANER_BASE_COMPILER_H
#define GLEANER_BASE_COMPILER_H

/* The dynamic TLS models may allocate on first use. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
