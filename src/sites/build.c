#include "sites/build.h"

#include "base/hash.h"

static void add_code(struct range code, bool is_readable, void *data)
{
    uint64_t *hash = data, rest = 0;
    const size_t size = range_size(code), rest_bytes = size % sizeof rest;
    *hash = hash_word(*hash, size);
    if (!is_readable)
        return;
    memcpy(&rest, (const void *)(code.end - rest_bytes), rest_bytes);
    *hash = hash_word(hash_words(*hash, (const void *)code.start, size / sizeof rest), rest);
}

void module_spell_build(const struct module *module, struct text *text)
{
    const struct range id = module_build_id(module);
    if (!range_is_empty(id)) {
        depot_spell_build_id(id, text);
        return;
    }
    uint64_t hash = 0;
    module_visit_code(module, add_code, &hash);
    text_add(text, BUILD_CODE_PREFIX);
    text_add_hexadecimal(text, hash);
}
