#include "glibc/dynamic.h"

#include <string.h>
#include <sys/auxv.h>

#include "base/compiler.h"
#include "os/assert.h"
#include "os/memory.h"

enum { HIDDEN_VERSION = 0x8000, BLOOM_BITS = 64 };

/* The head of DT_GNU_HASH. A bucket is the index of the first symbol of a run that has its hash,
 * and each symbol from `first_symbol` on has a word in the chain, which is odd where a run ends. */
struct gnu_hash {
    uint32_t bucket_count, first_symbol, bloom_count, bloom_shift;
    uint64_t bloom[];
};

const struct link_map *dynamic_executable(void)
{
    return _r_debug.r_map;
}

const struct link_map *dynamic_own_module(void)
{
    const struct link_map *module = dynamic_executable();
    while (module && module->l_ld != _DYNAMIC)
        module = module->l_next;
    return module;
}

struct dynamic dynamic_of(const struct link_map *module)
{
    struct dynamic dynamic = {.module = module};
    uintptr_t starts[2] = {0}, sizes[2] = {0}, nameless = 0;
    for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader adds the bias to these addresses only if the section is writable. */
        const uintptr_t value = entry->d_un.d_val;
        const uintptr_t address = value < module->l_addr ? value + module->l_addr : value;
        switch (entry->d_tag) {
        case DT_SYMTAB:
            dynamic.symbols = (Elf64_Sym *)address;
            break;
        case DT_STRTAB:
            dynamic.names = (const char *)address;
            break;
        case DT_VERSYM:
            dynamic.versions = (const Elf64_Versym *)address;
            break;
        case DT_VERDEF:
            dynamic.definitions = (const Elf64_Verdef *)address;
            break;
        case DT_GNU_HASH:
            dynamic.gnu_hash = (const uint32_t *)address;
            break;
        case DT_HASH:
            dynamic.old_hash = (const uint32_t *)address;
            break;
        case DT_RELA:
        case DT_JMPREL:
            starts[entry->d_tag == DT_JMPREL] = address;
            break;
        case DT_RELASZ:
        case DT_PLTRELSZ:
            sizes[entry->d_tag == DT_PLTRELSZ] = value;
            break;
        case DT_RELACOUNT:
            nameless = value * sizeof(Elf64_Rela);
            break;
        default:
            break;
        }
    }
    dynamic.relocations[0] = (struct range){starts[0] + nameless, starts[0] + sizes[0]};
    dynamic.relocations[1] = range_at(starts[1], sizes[1]);
    return dynamic.symbols && dynamic.names ? dynamic : (struct dynamic){.module = module};
}

static const uint32_t *buckets_of(const struct gnu_hash *table)
{
    return (const uint32_t *)(table->bloom + table->bloom_count);
}

/* The symbols that may have a name are a list of indices, which ends in STN_UNDEF. */
static uint32_t first_candidate(const struct dynamic *dynamic, const char *name)
{
    if (!dynamic->symbols)
        return STN_UNDEF;
    const struct gnu_hash *table = (const struct gnu_hash *)dynamic->gnu_hash;
    if (table && table->bucket_count) {
        uint32_t hash = 5381;
        while (*name)
            hash = hash * 33 + (uint8_t)*name++;
        const uint64_t bloom = table->bloom[hash / BLOOM_BITS & (table->bloom_count - 1)];
        const bool may_have_it =
            bloom >> hash % BLOOM_BITS & bloom >> (hash >> table->bloom_shift) % BLOOM_BITS & 1;
        return may_have_it ? buckets_of(table)[hash % table->bucket_count] : STN_UNDEF;
    }
    if (!dynamic->old_hash || !dynamic->old_hash[0])
        return STN_UNDEF;
    uint32_t hash = 0;
    while (*name) {
        hash = (hash << 4) + (uint8_t)*name++;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return dynamic->old_hash[2 + hash % dynamic->old_hash[0]];
}

static uint32_t next_candidate(const struct dynamic *dynamic, uint32_t index)
{
    const struct gnu_hash *table = (const struct gnu_hash *)dynamic->gnu_hash;
    if (!table || !table->bucket_count)
        return dynamic->old_hash[2 + dynamic->old_hash[0] + index];
    const uint32_t *chain = buckets_of(table) + table->bucket_count;
    return chain[index - table->first_symbol] & 1 ? STN_UNDEF : index + 1;
}

/* NULL unless the symbol is a function that the module defines. */
static void *function_at(const struct dynamic *dynamic, uint32_t index)
{
    const Elf64_Sym *symbol = &dynamic->symbols[index];
    const bool is_defined =
        ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
    return is_defined ? (void *)(dynamic->module->l_addr + symbol->st_value) : NULL;
}

static const char *name_at(const struct dynamic *dynamic, size_t index)
{
    ASSERT(dynamic->symbols);
    return dynamic->names + dynamic->symbols[index].st_name;
}

static bool is_default_version(const struct dynamic *dynamic, uint32_t index)
{
    return !dynamic->versions || !(dynamic->versions[index] & HIDDEN_VERSION);
}

void *dynamic_find(const struct dynamic *dynamic, const char *name)
{
    void *function = NULL;
    for (uint32_t i = first_candidate(dynamic, name); i; i = next_candidate(dynamic, i)) {
        if (strcmp(name_at(dynamic, i), name) != 0)
            continue;
        function = function_at(dynamic, i);
        if (is_default_version(dynamic, i))
            break;
    }
    return function;
}

static bool has_version(const struct dynamic *dynamic, uint32_t index, const char *version)
{
    if (!version)
        return is_default_version(dynamic, index);
    const Elf64_Verdef *definition = dynamic->definitions;
    while (definition->vd_ndx != (dynamic->versions[index] & ~HIDDEN_VERSION)) {
        if (!definition->vd_next)
            return false;
        definition = (const Elf64_Verdef *)((uintptr_t)definition + definition->vd_next);
    }
    const Elf64_Verdaux *name = (const Elf64_Verdaux *)((uintptr_t)definition + definition->vd_aux);
    return strcmp(dynamic->names + name->vda_name, version) == 0;
}

void *dynamic_find_version(const struct module *module, const char *name, const char *version)
{
    const struct link_map entry = {.l_addr = module->bias, .l_ld = (Elf64_Dyn *)module->dynamic};
    const struct dynamic dynamic = dynamic_of(&entry);
    if (!dynamic.versions || !dynamic.definitions)
        return NULL;
    for (uint32_t i = first_candidate(&dynamic, name); i; i = next_candidate(&dynamic, i))
        if (function_at(&dynamic, i) && strcmp(name_at(&dynamic, i), name) == 0 &&
            has_version(&dynamic, i, version))
            return function_at(&dynamic, i);
    return NULL;
}

bool dynamic_defines(const struct dynamic *dynamic, const char *name)
{
    for (uint32_t i = first_candidate(dynamic, name); i; i = next_candidate(dynamic, i))
        if (dynamic->symbols[i].st_shndx != SHN_UNDEF && strcmp(name_at(dynamic, i), name) == 0)
            return true;
    return false;
}

void *dynamic_find_next(const char *name)
{
    void *function = NULL;
    for (const struct link_map *module = dynamic_own_module();
         module && !function && (module = module->l_next);) {
        const struct dynamic dynamic = dynamic_of(module);
        function = dynamic_find(&dynamic, name);
    }
    return function;
}

void dynamic_visit_exports(const struct dynamic *dynamic, export_visitor visit, void *data)
{
    const struct gnu_hash *table = (const struct gnu_hash *)dynamic->gnu_hash;
    const uint32_t *buckets = table ? buckets_of(table) : dynamic->old_hash + 2;
    const uint32_t count = table ? table->bucket_count : dynamic->old_hash[0];
    for (uint32_t bucket = 0; bucket < count; bucket++)
        for (uint32_t i = buckets[bucket]; i; i = next_candidate(dynamic, i))
            if (function_at(dynamic, i) && is_default_version(dynamic, i))
                visit(name_at(dynamic, i), function_at(dynamic, i), data);
}

static bool is_reference(const Elf64_Rela *relocation)
{
    return machine_relocation_is_address(ELF64_R_TYPE(relocation->r_info)) &&
           relocation->r_offset % sizeof(void *) == 0;
}

void dynamic_visit_references(const struct dynamic *dynamic, reference_visitor visit, void *data)
{
    for (size_t i = 0; dynamic->symbols && i < COUNT_OF(dynamic->relocations); i++) {
        const struct range table = dynamic->relocations[i];
        for (const Elf64_Rela *relocation = (const Elf64_Rela *)table.start;
             (uintptr_t)relocation < table.end; relocation++)
            if (is_reference(relocation))
                visit(name_at(dynamic, ELF64_R_SYM(relocation->r_info)),
                      (void **)(dynamic->module->l_addr + relocation->r_offset), data);
    }
}

struct search {
    const char *const *names;
    bool found;
};

static void compare_reference(const char *name, void **word, void *data)
{
    (void)word;
    struct search *search = data;
    for (const char *const *wanted = search->names; *wanted; wanted++)
        search->found |= strcmp(name, *wanted) == 0;
}

bool dynamic_refers_to(const struct dynamic *dynamic, const char *const *names)
{
    struct search search = {names, false};
    dynamic_visit_references(dynamic, compare_reference, &search);
    return search.found;
}

struct segments {
    const Elf64_Phdr *first;
    size_t count;
};

static struct segments segments_of(const struct link_map *module)
{
    if (module == dynamic_executable())
        return (struct segments){(const Elf64_Phdr *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
    struct module found;
    if (!module_find((uintptr_t)module->l_ld, &found))
        return (struct segments){0};
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)found.range.start;
    const size_t end = header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr);
    if (end > range_size(found.range) ||
        !os_is_mapped(range_pages(range_at(found.range.start, end))))
        return (struct segments){0};
    return (struct segments){(const Elf64_Phdr *)((const char *)header + header->e_phoff),
                             header->e_phnum};
}

static int protection_of(const Elf64_Phdr *segment)
{
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

struct unsealed dynamic_unseal(const struct dynamic *dynamic, const void *address)
{
    const struct segments segments = segments_of(dynamic->module);
    struct unsealed part = {0};
    for (const Elf64_Phdr *segment = segments.first; segment < segments.first + segments.count;
         segment++) {
        const struct range bytes =
            range_at(dynamic->module->l_addr + segment->p_vaddr, segment->p_memsz);
        /* The loader seals only the pages that end inside this one. */
        const struct range sealed = {align_down(bytes.start, PAGE_BYTES),
                                     align_down(bytes.end, PAGE_BYTES)};
        if (segment->p_type == PT_GNU_RELRO && range_contains(sealed, (uintptr_t)address)) {
            part = (struct unsealed){sealed, PROT_READ};
            break;
        }
        if (segment->p_type == PT_LOAD && range_contains(bytes, (uintptr_t)address))
            part = (struct unsealed){range_pages(bytes), protection_of(segment)};
    }
    if (range_is_empty(part.pages) || (part.protection & PROT_WRITE) ||
        os_protect(part.pages, part.protection | PROT_WRITE))
        return part;
    return (struct unsealed){0};
}

void dynamic_seal(struct unsealed unsealed)
{
    if (!range_is_empty(unsealed.pages) && !(unsealed.protection & PROT_WRITE))
        os_protect(unsealed.pages, unsealed.protection);
}

/* The loader adds the module's bias to a symbol's value, and does not mind if the sum wraps. */
void dynamic_redirect(const struct dynamic *dynamic, const char *name, void *function)
{
    const void *before = dynamic_find(dynamic, name);
    for (uint32_t i = first_candidate(dynamic, name); before && i; i = next_candidate(dynamic, i))
        if (function_at(dynamic, i) == before && strcmp(name_at(dynamic, i), name) == 0)
            __atomic_store_n(&dynamic->symbols[i].st_value,
                             (uintptr_t)function - dynamic->module->l_addr, __ATOMIC_RELAXED);
}
