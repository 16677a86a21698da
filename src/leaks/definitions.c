#include "leaks/definitions.h"

#include "containers/map.h"

static struct map defined; /* the stacks and modules that the record has so far */

void definitions_begin(void)
{
    map_clear(&defined);
}

/* A record cannot go on without knowing, so it fails if there is no memory to note the key. */
static bool is_first_use(struct record *record, uint64_t key)
{
    uintptr_t *uses = map_insert(&defined, key);
    record->failed |= !uses;
    return uses && ++*uses == 1;
}

void definitions_add_module(struct record *record, module_id id)
{
    if (!id || !is_first_use(record, (uint64_t)id << STACK_ID_BITS))
        return;
    const struct depot_module *module = depot_module(id);
    record_line(record, "module");
    record_number(record, id);
    record_string(record, module->build_id, SIZE_MAX);
    record_string(record, module->path, SIZE_MAX);
    record_string(record, module->name, SIZE_MAX);
}

void definitions_add_stack(struct record *record, stack_id id)
{
    if (!id || !is_first_use(record, id))
        return;
    const struct depot_stack stack = depot_stack(id);
    for (size_t i = 0; i < stack.count; i++)
        definitions_add_module(record, stack.frames[i].module);
    record_line(record, "stack");
    record_number(record, id);
    for (size_t i = 0; i < stack.count; i++)
        record_pair(record, stack.frames[i].module, stack.frames[i].offset);
}
