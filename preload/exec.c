/* The ways to run another program. Nothing of ours may be pending when it starts. */
#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "interpose.h"

#include "process/checks.h"
#include "process/events.h"
#include "process/rounds.h"
#include "signals/actions.h"
#include "start/malloc.h"
#include "syscalls/handlers.h"

static int exec_vector(void *function, const struct system_call *call, const char *path,
                       char *const *arguments)
{
    struct thread *self = library_enter();
    char *const *environment = (char *const *)call->arguments[call->number == SYS_execve ? 2 : 3];
    rounds_note_command(self, path, arguments, environment ? environment : environ);
    rounds_prepare_for_exec(self);
    const int verdict = checks_prepare_for_exec(self);
    if (verdict)
        NEXT(_exit)(verdict);
    events_announce("exec", path, arguments, 0);
    const long result = forward(function, call, NULL);
    events_announce("exec-failed", path, arguments, 0);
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
    rounds_note_command(library_enter(), path, arguments, environment);
    const bool were_revealed =
        calls_reveal_ignored_signals(library_enter_alone(), WITHHOLDABLE_SIGNALS);
    const int error = function(child, path, actions, attributes, arguments, environment);
    calls_hide_ignored_signals(were_revealed);
    if (!error)
        events_announce("spawn", path, arguments, *child);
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

/* These give a file that is no executable to the shell. */
#define OLD_SPAWN(name)                                                                          \
    static __attribute__((used)) int lenient_##name(                                             \
        pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,               \
        const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment)   \
    {                                                                                            \
        return spawn(NEXT_OLD(name, "GLIBC_2.2.5"), child, path, actions, attributes, arguments, \
                     environment);                                                               \
    }                                                                                            \
    OLD_VERSION(name, "GLIBC_2.2.5", lenient_##name)

OLD_SPAWN(posix_spawn);
OLD_SPAWN(posix_spawnp);

EXPORT FILE *popen(const char *command, const char *mode)
{
    rounds_note_command(library_enter(), command, NULL, environ);
    events_announce_shell(command);
    const bool were_revealed =
        calls_reveal_ignored_signals(library_enter_alone(), WITHHOLDABLE_SIGNALS);
    FILE *stream = NEXT(popen)(command, mode);
    calls_hide_ignored_signals(were_revealed);
    return stream;
}

/* No cycle could run until system had returned, if the signals were revealed for it. So a first
 * shell ignores them, and becomes the one that was asked for. */
EXPORT int system(const char *command)
{
    rounds_note_command(library_enter(), command, NULL, environ);
    events_announce_shell(command);
    os_sigset ignored = actions_hide_ignored() & WITHHOLDABLE_SIGNALS;
    if (!command || !ignored)
        return NEXT(system)(command);
    const size_t capacity = 4 * strlen(command) + 64;
    struct text script = {allocate(capacity), capacity, 0};
    if (!script.bytes)
        return -1;
    for (text_add(&script, "trap ''"); ignored; ignored &= ignored - 1) {
        text_add(&script, " ");
        text_add_decimal(&script, lowest_bit(ignored) + 1);
    }
    text_add(&script, "; exec /bin/sh -c '");
    for (; *command; command++)
        text_add(&script, *command == '\'' ? "'\\''" : (char[]){*command, '\0'});
    text_add(&script, "' sh");
    const int status = NEXT(system)(script.bytes);
    release(script.bytes);
    return status;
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
