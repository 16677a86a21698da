/* Looks for functions in ways that the loader does not offer. */
#ifndef GLEANER_OS_SYMBOLS_H
#define GLEANER_OS_SYMBOLS_H

#include "os/module.h"

struct wanted_function {
    const char *name;
    void *address;
};

/* Fills in the addresses that are NULL, for functions that the executable defines without exporting
 * them. It finds none in a stripped one, or without /proc. */
void symbols_find_functions(struct wanted_function *wanted, size_t count);

/* A plain function that a module exports in that version, or in its default one for NULL. Returns
 * NULL if there is none, or if the module does not give its symbols versions. */
void *symbols_find_version(const struct module *module, const char *name, const char *version);

#endif
