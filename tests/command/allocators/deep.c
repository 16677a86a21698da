/* A library for RTLD_DEEPBIND. */
#include "deep.h"

#include <dlfcn.h>

#include "lose.h"

static void *made_by_constructor;

static __attribute__((constructor)) void construct(void)
{
    made_by_constructor = malloc(1);
}

const char *who(void)
{
    return "library";
}

const char *deep_who(void)
{
    return who();
}

void *deep_malloc(size_t size)
{
    return malloc(size);
}

void *deep_made_by_constructor(void)
{
    return made_by_constructor;
}

/* By this library's own search path. */
void *deep_open(const char *name)
{
    void *library = dlopen(name, RTLD_NOW);
    CHECK(library);
    return library;
}
