/* A library that the cases are linked with. Its constructor runs before that of a preloaded one. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool leaks;
static void *volatile global;

static __attribute__((constructor)) void library_begins(int argc, char **argv)
{
    leaks = argc > 1 && strcmp(argv[1], "constructor_and_destructor") == 0;
    if (leaks) {
        global = malloc(22);
        global = malloc(23);
    }
}

static __attribute__((destructor)) void library_ends(void)
{
    if (leaks) {
        free(global);
        global = malloc(23);
        global = NULL;
    }
}
