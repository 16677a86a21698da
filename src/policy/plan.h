/* The file of plan=FILE, which lists the sites to reclaim from. docs/trial.md gives its format. */
#ifndef GLEANER_POLICY_PLAN_H
#define GLEANER_POLICY_PLAN_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct plan_module {
    const char *build; /* as module_spell_build has it */
    const char *path;
    atomic_bool was_refused; /* the user has been told that another build is loaded */
};

struct plan_site {
    const struct plan_module *module;
    uintptr_t offset; /* of the return address, in the file's own terms */
    uint32_t slot_bytes;
    uint16_t height;
};

struct plan {
    struct plan_module *modules;
    struct plan_site *sites;
    size_t module_count, site_count;
};

/* For start-up, once. If the file is bad, it says why and ends the process. */
struct plan plan_load(const char *path);

#endif
