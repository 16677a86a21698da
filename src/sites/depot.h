/* Stacks and modules, each kept once and for good. A frame is a module and an offset, so it keeps
 * its meaning after dlclose. The owner provides the locking for additions; reading needs none. */
#ifndef GLEANER_SITES_DEPOT_H
#define GLEANER_SITES_DEPOT_H

#include "glibc/module.h"

/* For both kinds of id, 0 is none. An addition gives it when the depot is full. */
typedef uint32_t stack_id;
typedef uint16_t module_id;
enum { STACK_ID_BITS = 24 };

struct depot_frame {
    uint64_t offset : 48;
    uint64_t module : 16;
};

struct depot_module {
    uintptr_t bias; /* when it was last loaded */
    const char *build_id, *path, *name;
};

struct depot_stack {
    const struct depot_frame *frames;
    size_t count;
};

module_id depot_add_module(const struct module *module);
stack_id depot_add_stack(const struct depot_frame *frames, size_t count);

/* Adds a build id to a text, in the form that a struct depot_module has. */
enum { BUILD_ID_TEXT_BYTES = 2 * 64 + 1 };
void depot_spell_build_id(struct range id, struct text *text);

const struct depot_module *depot_module(module_id id);
struct depot_stack depot_stack(stack_id id);

#endif
