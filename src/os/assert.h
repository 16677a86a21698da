/* Assertions, which only the checking build makes (-DGLEANER_CHECKING). The default build still
 * compiles their conditions, so none may have a side effect. Any thread or handler may use them. */
#ifndef GLEANER_OS_ASSERT_H
#define GLEANER_OS_ASSERT_H

#include <stdbool.h>

#include "base/compiler.h"

#ifdef GLEANER_CHECKING
enum { CHECKING = true };
#else
enum { CHECKING = false };
#endif

#define ASSERT(condition)                                                                  \
    (CHECKING && UNLIKELY(!(condition)) ? assertion_failed(__FILE__, __LINE__, #condition) \
                                        : (void)0)

/* Reports, and ends the process with SIGABRT. */
_Noreturn void assertion_failed(const char *file, int line, const char *condition);

#endif
