/* The forms of exec that take a list, in terms of those in calls.c that take a vector. */
#include <alloca.h>
#include <stdarg.h>
#include <unistd.h>

#include "interpose.h"

typedef int (*vector_exec)(const char *program, char *const *arguments, char *const *environment);

static int exec_list(vector_exec exec, const char *program, const char *first, va_list rest,
                     bool environment_follows)
{
    size_t count = 0;
    va_list counting;
    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(program, arguments, environment_follows ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(name, exec, environment_follows)                               \
    EXPORT int name(const char *program, const char *first, ...)                 \
    {                                                                            \
        va_list rest;                                                            \
        va_start(rest, first);                                                   \
        int result = exec_list(exec, program, first, rest, environment_follows); \
        va_end(rest);                                                            \
        return result;                                                           \
    }                                                                            \
    _Static_assert(sizeof(&(name)), #name)

EXEC_LIST(execl, execve, false);
EXEC_LIST(execle, execve, true);
EXEC_LIST(execlp, execvpe, false);
