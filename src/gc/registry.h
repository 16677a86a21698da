/* What the program has registered about blocks, by a key: finalizers, or disappearing links.
 *
 * The pause must judge every record, and there may be millions. But a mark stays for the rest of
 * its cycle, so while the program runs the marker *settles* the records whose blocks are marked.
 * The pause looks only at the others. All but registry_settle need records_lock. */
#ifndef GLEANER_GC_REGISTRY_H
#define GLEANER_GC_REGISTRY_H

#include "containers/map.h"

struct registration {
    uintptr_t key;
    uintptr_t value;
    void (*finalizer)(void *block, void *data);
    unsigned order;
};

/* Empty when zero. The settled records come first. */
struct registry {
    struct table table;
    struct map places;
    size_t count, settled;
};

/* The pointer is good until the registry next changes. */
const struct registration *registry_find(const struct registry *registry, uintptr_t key);

/* For a key that is absent. It cannot fail if one has just been removed. */
bool registry_add(struct registry *registry, struct registration record);
void registry_remove(struct registry *registry, const struct registration *record);

struct range registry_memory(const struct registry *registry);

/* The rest are for whoever runs the cycle. */

typedef bool (*registration_test)(const struct registration *record, void *data);

void registry_unsettle(struct registry *registry);
void registry_settle(struct registry *registry, registration_test is_settled, void *data);

/* Visits the unsettled records, and removes those for which `goes` says so. */
void registry_sift(struct registry *registry, registration_test goes, void *data);

#endif
