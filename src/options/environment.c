#include "options/environment.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "glibc/descriptors.h"
#include "os/syscall.h"

/* The stack begins with argc, the arguments, a NULL and the environment. */
char *const *environment_arguments(void)
{
    return (char *const *)libc_stack_end + 1;
}

const char *environment_find(const char *name)
{
    const uintptr_t *argc = libc_stack_end;
    char *const *entry = environ ? environ : environment_arguments() + *argc + 1;
    for (size_t length = strlen(name); *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

void environment_make_absolute(char path[PATH_MAX])
{
    if (!*path || *path == '/')
        return;
    struct text absolute = TEXT(PATH_MAX);
    long size = os_syscall(SYS_getcwd, absolute.bytes, absolute.capacity);
    if (size <= 0 || *absolute.bytes != '/' || (size_t)size + strlen(path) >= PATH_MAX)
        return;
    absolute.length = (size_t)size - 1;
    text_add(&absolute, "/");
    text_add(&absolute, path);
    memcpy(path, absolute.bytes, absolute.length + 1);
}
