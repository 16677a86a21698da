/* The names by which an ELF file is linked to others. Nothing in the file is run. */
#ifndef GLEANER_LAUNCH_LINKAGE_H
#define GLEANER_LAUNCH_LINKAGE_H

#include <glib.h>
#include <stdbool.h>

typedef struct linkage linkage;

enum symbol_role {
    SYMBOL_IMPORTED, /* a variable that the loader copies into a program is imported too */
    SYMBOL_OPTIONAL, /* a weak import */
    SYMBOL_EXPORTED,
};

struct dynamic_symbol {
    const char *name;
    enum symbol_role role;
    const char *section; /* the name of the one that defines it, or "" */
};

/* A file that cannot be read has no names. The strings below last until linkage_free. */
linkage *linkage_read(const char *path);
void linkage_free(linkage *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(linkage, linkage_free)

/* Returns "" if it has none. */
const char *linkage_soname(const linkage *file);

/* Returns the first library that it needs whose name starts so, or NULL. */
const char *linkage_needed(const linkage *file, const char *prefix);

/* Returns an array of the struct dynamic_symbol whose names start so. The caller frees it. */
GArray *linkage_symbols(const linkage *file, const char *prefix);

/* Whether the text stands among its constants, which even a stripped file has. */
bool linkage_has_constant(const linkage *file, const char *text);

#endif
