/* The loader's modules. These take none of its locks, which a forked child may find taken. */
#ifndef GLEANER_GLIBC_MODULE_H
#define GLEANER_GLIBC_MODULE_H

#include <link.h>

#include "base/range.h"
#include "base/text.h"

struct module {
    struct range range;
    uintptr_t bias;         /* an address in memory, less the same one in the file's own terms */
    uintptr_t unwind_table; /* .eh_frame_hdr, or 0 */
    uintptr_t dynamic;      /* its dynamic section */
    const char *name;       /* as the program asked for it; empty for the executable */
};

/* The module must stay loaded meanwhile, as one does that has a frame on the caller's stack. On
 * glibc 2.34 the rules of peek.h apply if another thread may be unloading some other module. */
bool module_find(uintptr_t address, struct module *module);

/* Hands over glibc's _dl_find_object, which is faster than our own search. glibc 2.34 has none,
 * and would not load a library that was linked to it. */
void module_use_finder(void *function);

/* Where a module's variables are. */
struct module_storage {
    struct range data;
    size_t tls_number, tls_bytes; /* or 0 */
};

/* Visits them in the order of loading, under the rules of peek.h. Each may be unloaded meanwhile,
 * which module_build_id and module_path survive too. */
void module_visit_all(void (*visit)(const struct module *module,
                                    const struct module_storage *storage, void *data),
                      void *data);

/* These are empty if there is none. The second looks in some notes of a file. */
struct range module_build_id(const struct module *module);
struct range module_build_id_in(struct range notes, size_t alignment);

/* Visits its executable segments. */
typedef void (*code_visitor)(struct range code, bool is_readable, void *data);
void module_visit_code(const struct module *module, code_visitor visit, void *data);

/* The absolute path where /proc gives one, and otherwise the name. */
void module_path(const struct module *module, struct text *path);

struct range module_of_loader(void);
struct range module_of_library(void); /* our own */

/* Whether the loader is between the first and last steps of dlclose. */
static inline bool loader_is_removing(void)
{
    return _r_debug.r_state == RT_DELETE;
}

#endif
