/* Before version 2.76 GLib cuts list nodes and other small objects from slabs, in which a lost one
 * is neither reclaimed nor found. With G_SLICE=always-malloc it gives each a block, as later
 * versions do. It reads that variable in its constructor and calls its slice functions directly, so
 * the one way to tell it, and nobody else, is to answer its getenv. */
#include <stdlib.h>

#include "interpose.h"

/* It is the string that tells who asks. The caller would not: g_getenv asks for the program. */
static bool is_glibs_own(const char *string)
{
    struct module module;
    return module_find((uintptr_t)string, &module) && strstr(module.name, "libglib-2");
}

/* Another library's IFUNC resolver may call getenv before the loader has relocated us. */
static bool is_relocated(void)
{
    static const volatile void *volatile itself = &itself;
    return itself == &itself;
}

EXPORT char *getenv(const char *name)
{
    static char always_malloc[] = "always-malloc";
    if (!is_relocated())
        return NULL; /* libc has no environment yet, either */
    char *value = NEXT(getenv)(name);
    return !value && strcmp(name, "G_SLICE") == 0 && is_glibs_own(name) ? always_malloc : value;
}
