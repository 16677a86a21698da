/* The loader's modules. These take none of its locks, which a forked child may find taken. */
#ifndef GLEANER_OS_MODULE_H
#define GLEANER_OS_MODULE_H

#include "base/text.h"
#include "os/memory.h"

struct module {
    struct range range;
    uintptr_t bias;         /* an address in memory, less the same one in the file's own terms */
    uintptr_t unwind_table; /* .eh_frame_hdr, or 0 */
    const char *name;       /* as the program asked for it; empty for the executable */
};

/* The module must stay loaded meanwhile, as one does that has a frame on the caller's stack.
 * Before glibc 2.35 this finds nothing. */
bool module_find(uintptr_t address, struct module *module);

/* Empty if it has none. */
struct range module_build_id(const struct module *module);

/* The absolute path where /proc gives one, and otherwise the name. */
void module_path(const struct module *module, struct text *path);

struct range module_of_loader(void);
struct range module_of_library(void); /* our own */

/* Whether the loader is between the first and last steps of dlopen, or of dlclose. */
bool loader_is_adding(void);
bool loader_is_removing(void);

#endif
