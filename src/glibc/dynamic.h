/* The tables by which the loader binds names, read and changed where they lie in memory. Nothing
 * here allocates, takes the loader's locks or touches dlerror. The modules must stay loaded, as
 * those do that the process started with. */
#ifndef GLEANER_GLIBC_DYNAMIC_H
#define GLEANER_GLIBC_DYNAMIC_H

#include <link.h>

#include "glibc/module.h"

/* One module's tables. Those that it lacks are NULL. */
struct dynamic {
    const struct link_map *module;
    Elf64_Sym *symbols;
    const char *names;
    const Elf64_Versym *versions;
    const Elf64_Verdef *definitions; /* of those versions */
    const uint32_t *gnu_hash, *old_hash;
    struct range relocations[2]; /* those done at once, and those of the PLT */
};

/* The modules are linked by l_next in the order in which the loader searches them. */
const struct link_map *dynamic_executable(void);
const struct link_map *dynamic_own_module(void);

struct dynamic dynamic_of(const struct link_map *module);

/* As a symbol of any kind. */
bool dynamic_defines(const struct dynamic *dynamic, const char *name);

/* The function that the module defines by that name, in its default version or else in its only
 * one. NULL if there is none, or if it is an IFUNC. */
void *dynamic_find(const struct dynamic *dynamic, const char *name);

/* The same in that version, or in the default one for NULL. Returns NULL also if the module does
 * not give its symbols versions. */
void *dynamic_find_version(const struct module *module, const char *name, const char *version);

/* As dynamic_find, from the first module after ours that has it. */
void *dynamic_find_next(const char *name);

/* The functions that it defines, in their default versions. */
typedef void (*export_visitor)(const char *name, void *function, void *data);
void dynamic_visit_exports(const struct dynamic *dynamic, export_visitor visit, void *data);

/* A reference is a word that holds the address of what it names, or will once it is first used. */
typedef void (*reference_visitor)(const char *name, void **word, void *data);
void dynamic_visit_references(const struct dynamic *dynamic, reference_visitor visit, void *data);

/* Whether it refers to one of these names, which end in NULL. */
bool dynamic_refers_to(const struct dynamic *dynamic, const char *const *names);

/* The rest is for one thread at a time. Others may run and bind names meanwhile. */

/* Pages that have been made writable, and what they were before. */
struct unsealed {
    struct range pages; /* empty if that failed */
    int protection;
};

/* Unseals the part of the module that has the same protection as `address`. */
struct unsealed dynamic_unseal(const struct dynamic *dynamic, const void *address);
void dynamic_seal(struct unsealed unsealed);

/* From now on a look-up that ends at this module's `name` gives `function`. Older versions of the
 * name that are other functions stay as they are. The symbols must have been unsealed. */
void dynamic_redirect(const struct dynamic *dynamic, const char *name, void *function);

#endif
