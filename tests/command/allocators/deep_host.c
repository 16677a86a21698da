/* Opens deep.c with RTLD_DEEPBIND from a constructor. Built as a library, it does so before
 * Gleaner's constructor has run. */
#include <dlfcn.h>
#include <unistd.h>

#include "deep.h"
#include "lose.h"
#include "pool.h"

#define IN_LIBRARY(name) ((__typeof__(&(name)))dlsym(library, #name))

static void *library;

static __attribute__((constructor)) void open_library(void)
{
    CHECK((library = dlopen("$ORIGIN/plugins/libdeep.so", RTLD_LAZY | RTLD_DEEPBIND)));
}

const char *who(void)
{
    return "host";
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && write(STDOUT_FILENO, "", 0) == 0);
    CHECK(strcmp(IN_LIBRARY(deep_who)(), "library") == 0);
    CHECK(IN_LIBRARY(deep_open)("libprivate.so"));
    if (IN_LIBRARY(pool_holds)) {
        puts(IN_LIBRARY(pool_holds)(IN_LIBRARY(deep_malloc)(1)) ? "its own malloc" : "another");
        return 0;
    }
    free(IN_LIBRARY(deep_made_by_constructor)());
    IN_LIBRARY(dependency_free)(strdup("made by libc"));
    for (long count = count_in(argv); count--;)
        lose(IN_LIBRARY(deep_malloc)(LOST_BYTES));
    return 0;
}
