/* A program that calls malloc, whichever that is. Any second argument makes it use memalign. */
#include <dlfcn.h>
#include <malloc.h>

#include "lose.h"

int main(int argc, char **argv)
{
    /* To call dlsym does not make a program a wrapper. */
    CHECK(dlsym(RTLD_DEFAULT, "puts"));
    for (long count = count_in(argv); count--;)
        lose(argc > 2 ? memalign(64, LOST_BYTES) : malloc(LOST_BYTES));
    return 0;
}
