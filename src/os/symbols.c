#include "os/symbols.h"

#include <string.h>
#include <sys/auxv.h>

#include "os/image.h"

static bool is_defined_function(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
}

static void search_file(const struct image *image, uintptr_t bias, struct wanted_function *wanted,
                        size_t count)
{
    const Elf64_Shdr *section = image_section_named(image, ".symtab");
    if (!section)
        return;
    const struct range table = image_contents(image, section),
                       names = image_contents(image, image_section_at(image, section->sh_link));
    for (size_t i = 0; i < range_size(table) / sizeof(Elf64_Sym); i++) {
        const Elf64_Sym *symbol = (const Elf64_Sym *)table.start + i;
        for (size_t j = 0; j < count && is_defined_function(symbol); j++)
            if (!wanted[j].address && image_has_string(names, symbol->st_name, wanted[j].name))
                wanted[j].address = (void *)(bias + symbol->st_value);
    }
}

void symbols_find_functions(struct wanted_function *wanted, size_t count)
{
    struct image image;
    if (!image_open(&image, "/proc/self/exe"))
        return;
    /* The file is the loader if that was run by name. */
    const uintptr_t entry = getauxval(AT_ENTRY);
    struct module program;
    if (module_find(entry, &program) && program.bias + image.header->e_entry == entry)
        search_file(&image, program.bias, wanted, count);
    image_close(&image);
}

/* A loaded module's tables, which the loader has relied on and so can we. */
struct exports {
    const struct gnu_hash {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        uint64_t filter[];
    } * hash;
    const Elf64_Sym *symbols;
    const char *strings;
    const Elf64_Versym *versions; /* by symbol */
    const Elf64_Verdef *definitions;
};

enum { NOT_THE_DEFAULT = 0x8000 }; /* in an Elf64_Versym */

static bool has_version(const struct exports *exports, size_t symbol, const char *version)
{
    const Elf64_Versym number = exports->versions[symbol];
    if (!version)
        return !(number & NOT_THE_DEFAULT);
    const Elf64_Verdef *definition = exports->definitions;
    while (definition->vd_ndx != (number & ~NOT_THE_DEFAULT)) {
        if (!definition->vd_next)
            return false;
        definition = (const Elf64_Verdef *)((uintptr_t)definition + definition->vd_next);
    }
    const Elf64_Verdaux *name = (const Elf64_Verdaux *)((uintptr_t)definition + definition->vd_aux);
    return strcmp(exports->strings + name->vda_name, version) == 0;
}

static uint32_t hash_name(const char *name)
{
    uint32_t hash = 5381;
    while (*name)
        hash = hash * 33 + (uint8_t)*name++;
    return hash;
}

/* A bucket names the first of a run of symbols. The hash of the last one has its low bit set. */
void *symbols_find_version(const struct module *module, const char *name, const char *version)
{
    const struct exports exports = {
        module_dynamic_table(module, DT_GNU_HASH), module_dynamic_table(module, DT_SYMTAB),
        module_dynamic_table(module, DT_STRTAB), module_dynamic_table(module, DT_VERSYM),
        module_dynamic_table(module, DT_VERDEF)};
    const struct gnu_hash *hash = exports.hash;
    if (!hash || !hash->bucket_count || !exports.versions || !exports.definitions)
        return NULL;
    const uint32_t *buckets = (const uint32_t *)(hash->filter + hash->filter_words);
    const uint32_t *hashes = buckets + hash->bucket_count;
    for (size_t i = buckets[hash_name(name) % hash->bucket_count]; i;) {
        const Elf64_Sym *symbol = &exports.symbols[i];
        if (is_defined_function(symbol) && strcmp(exports.strings + symbol->st_name, name) == 0 &&
            has_version(&exports, i, version))
            return (void *)(module->bias + symbol->st_value);
        i = hashes[i - hash->first_symbol] & 1 ? 0 : i + 1;
    }
    return NULL;
}
