/* The ways to run another program. Nothing of ours may be pending when it starts. */
#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <unistd.h>

#include "interpose.h"
#include "runtime/leaks.h"

static int exec_vector(void *function, const struct system_call *call, const char *path,
                       char *const *arguments)
{
    runtime_enter();
    leaks_announce("exec", path, arguments, 0);
    const long result = forward(function, call, NULL);
    leaks_announce("exec-failed", path, arguments, 0);
    return (int)result;
}

EXPORT int execve(const char *path, char *const *arguments, char *const *environment)
{
    return exec_vector(NEXT(execve), SYSTEM_CALL(SYS_execve, path, arguments, environment), path,
                       arguments);
}

EXPORT int execv(const char *path, char *const *arguments)
{
    return exec_vector(NEXT(execv), SYSTEM_CALL(SYS_execve, path, arguments), path, arguments);
}

EXPORT int execvpe(const char *name, char *const *arguments, char *const *environment)
{
    return exec_vector(NEXT(execvpe), SYSTEM_CALL(SYS_execve, name, arguments, environment), name,
                       arguments);
}

EXPORT int execvp(const char *name, char *const *arguments)
{
    return exec_vector(NEXT(execvp), SYSTEM_CALL(SYS_execve, name, arguments), name, arguments);
}

EXPORT int fexecve(int file, char *const *arguments, char *const *environment)
{
    return exec_vector(NEXT(fexecve), SYSTEM_CALL(SYS_execve, file, arguments, environment), "",
                       arguments);
}

EXPORT int execveat(int directory, const char *path, char *const *arguments,
                    char *const *environment, int flags)
{
    return exec_vector(NEXT(execveat),
                       SYSTEM_CALL(SYS_execveat, directory, path, arguments, environment, flags),
                       path, arguments);
}

static int spawn(__typeof__(&posix_spawn) function, pid_t *result, const char *path,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const *arguments, char *const *environment)
{
    pid_t own = 0, *child = result ? result : &own;
    const int error = function(child, path, actions, attributes, arguments, environment);
    if (!error && runtime_enter())
        leaks_announce("spawn", path, arguments, *child);
    return error;
}

EXPORT int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const *arguments,
                       char *const *environment)
{
    return spawn(NEXT(posix_spawn), child, path, actions, attributes, arguments, environment);
}

EXPORT int posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const *arguments,
                        char *const *environment)
{
    return spawn(NEXT(posix_spawnp), child, name, actions, attributes, arguments, environment);
}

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
