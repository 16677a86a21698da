/* Looks for functions in the executable's own symbol table, which the loader leaves on disk. */
#ifndef GLEANER_UNWIND_SYMBOLS_H
#define GLEANER_UNWIND_SYMBOLS_H

#include <stddef.h>

struct wanted_function {
    const char *name;
    void *address;
};

/* Fills in the addresses that are NULL, for functions that the executable defines without exporting
 * them. It finds none in a stripped one, or without /proc. */
void symbols_find_functions(struct wanted_function *wanted, size_t count);

#endif
