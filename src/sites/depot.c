#include "sites/depot.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "arch/peek.h"
#include "base/hash.h"
#include "containers/map.h"
#include "os/assert.h"

#define MOST_FRAMES ((size_t)UINT32_MAX / 4)
#define MOST_STACKS (((size_t)1 << STACK_ID_BITS) - 1)

static struct {
    struct table frames, ends; /* stack n lies between ends n - 1 and n */
    struct map by_hash;
    size_t count;
} stacks;

static struct {
    struct table entries, strings;
    size_t count, string_bytes;
} modules;

struct depot_stack depot_stack(stack_id id)
{
    const uint32_t *ends = stacks.ends.base;
    if (!id)
        return (struct depot_stack){0};
    return (struct depot_stack){(const struct depot_frame *)stacks.frames.base + ends[id - 1],
                                ends[id] - ends[id - 1]};
}

static stack_id append_stack(const struct depot_frame *frames, size_t count)
{
    ASSERT(count);
    if (!table_reserve(&stacks.ends, (stacks.count + 2) * sizeof(uint32_t),
                       (MOST_STACKS + 1) * sizeof(uint32_t)))
        return 0;
    uint32_t *ends = stacks.ends.base;
    const size_t start = ends[stacks.count];
    if (!table_reserve(&stacks.frames, (start + count) * sizeof *frames,
                       MOST_FRAMES * sizeof *frames))
        return 0;
    memcpy((struct depot_frame *)stacks.frames.base + start, frames, count * sizeof *frames);
    ends[++stacks.count] = (uint32_t)(start + count);
    return (stack_id)stacks.count;
}

stack_id depot_add_stack(const struct depot_frame *frames, size_t count)
{
    if (count == 0)
        return 0;
    for (uint64_t hash = hash_words(0, frames, count) | 1;; hash += 2) {
        uintptr_t *id = map_insert(&stacks.by_hash, hash);
        if (!id)
            return 0;
        if (!*id)
            return (stack_id)(*id = append_stack(frames, count));
        const struct depot_stack known = depot_stack((stack_id)*id);
        if (known.count == count && memcmp(known.frames, frames, count * sizeof *frames) == 0)
            return (stack_id)*id;
    }
}

static struct depot_module *module_at(size_t id)
{
    return (struct depot_module *)modules.entries.base + id;
}

const struct depot_module *depot_module(module_id id)
{
    ASSERT(id && id <= modules.count);
    return module_at(id);
}

static const char *keep_string(const char *string)
{
    const size_t size = strlen(string) + 1;
    if (!table_reserve(&modules.strings, modules.string_bytes + size, 256 * MIB))
        return "";
    modules.string_bytes += size;
    return memcpy((char *)modules.strings.base + modules.string_bytes - size, string, size);
}

void depot_spell_build_id(struct range id, struct text *text)
{
    for (uint8_t byte; id.start < id.end && peek_copy(&byte, (const void *)id.start++, 1);) {
        text_add_hexadecimal(text, byte >> 4);
        text_add_hexadecimal(text, byte & 15);
    }
}

module_id depot_add_module(const struct module *module)
{
    struct text path = TEXT(PATH_MAX), build_id = TEXT(BUILD_ID_TEXT_BYTES);
    depot_spell_build_id(module_build_id(module), &build_id);
    const char *name = *module->name ? module->name : program_invocation_name;

    /* The path may be out of reach by now, as after chroot. */
    for (size_t id = 1; build_id.length && id <= modules.count; id++)
        if (module_at(id)->bias == module->bias &&
            strcmp(module_at(id)->build_id, build_id.bytes) == 0)
            return (module_id)id;

    module_path(module, &path);
    size_t id = 1;
    while (id <= modules.count && (strcmp(module_at(id)->path, path.bytes) != 0 ||
                                   strcmp(module_at(id)->build_id, build_id.bytes) != 0))
        id++;
    if (id > modules.count) {
        const size_t size = sizeof(struct depot_module);
        if (!table_reserve(&modules.entries, (id + 1) * size, (UINT16_MAX + 1) * size))
            return 0;
        *module_at(id) = (struct depot_module){0, keep_string(build_id.bytes),
                                               keep_string(path.bytes), keep_string(name)};
        modules.count = id;
    }
    module_at(id)->bias = module->bias;
    return (module_id)id;
}
