#include "glibc/module.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

#include "arch/peek.h"
#include "glibc/descriptors.h"
#include "os/syscall.h"

extern const Elf64_Ehdr own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

enum { MOST_MODULES = 1 << 16 };

/* glibc's struct dl_find_object, which the headers of 2.34 lack. */
struct found_object {
    uint64_t flags;
    struct range range;
    const struct link_map *entry;
    uintptr_t unwind_table;
    uint64_t reserved[7];
};

typedef int (*object_finder)(uintptr_t address, struct found_object *found);
static _Atomic object_finder finder;

struct segments {
    const Elf64_Phdr *first, *end;
};

static struct segments segments_after(const Elf64_Ehdr *header)
{
    const Elf64_Phdr *first = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
    return (struct segments){first, first + header->e_phnum};
}

static struct segments segments_of_executable(void)
{
    const Elf64_Phdr *first = (const Elf64_Phdr *)getauxval(AT_PHDR);
    return (struct segments){first, first + getauxval(AT_PHNUM)};
}

/* None, unless a library's first page is there and has them. */
static struct segments segments_at(uintptr_t start)
{
    Elf64_Ehdr header;
    if (start < PAGE_BYTES || !peek_copy(&header, (const void *)start, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr) > PAGE_BYTES)
        return (struct segments){0};
    const Elf64_Phdr *first = (const Elf64_Phdr *)(start + header.e_phoff);
    return (struct segments){first, first + header.e_phnum};
}

/* glibc gives the executable's range segment by segment if they have gaps between them. */
static struct segments segments_of(const struct module *module)
{
    return *module->name ? segments_at(module->range.start) : segments_of_executable();
}

/* The loader adds the bias to some entries where they stand, and to none if they are read-only. */
static const void *dynamic_table(const struct module *module, int64_t tag)
{
    Elf64_Dyn entry;
    for (const Elf64_Dyn *next = (const Elf64_Dyn *)module->dynamic;
         next && peek_copy(&entry, next, sizeof entry) && entry.d_tag != DT_NULL; next++)
        if (entry.d_tag == tag)
            return (const void *)(entry.d_un.d_ptr +
                                  (entry.d_un.d_ptr < module->bias ? module->bias : 0));
    return NULL;
}

/* A library begins at its bias, unless it was linked for an address of its own. Linkers then still
 * put the hash table in its first page. */
static struct segments find_segments(const struct module *module)
{
    const struct segments usual = segments_at(module->bias);
    if (usual.first)
        return usual;
    const void *hash = dynamic_table(module, DT_GNU_HASH);
    return segments_at(
        align_down((uintptr_t)(hash ? hash : dynamic_table(module, DT_HASH)), PAGE_BYTES));
}

static bool take_segment(struct segments *rest, Elf64_Phdr *segment)
{
    return rest->first < rest->end && peek_copy(segment, rest->first++, sizeof *segment);
}

static struct range joined(struct range one, struct range other)
{
    return one.end ? (struct range){min_size(one.start, other.start), max_size(one.end, other.end)}
                   : other;
}

/* The range is empty if the entry is not a module's. */
static struct module read_entry(const struct link_map *entry, struct module_storage *storage)
{
    struct module found = {
        .bias = entry->l_addr, .dynamic = (uintptr_t)entry->l_ld, .name = entry->l_name};
    *storage = (struct module_storage){0};
    if (!entry->l_ld)
        return found;
    struct segments rest = entry->l_prev ? find_segments(&found) : segments_of_executable();
    for (Elf64_Phdr segment; take_segment(&rest, &segment);) {
        const struct range memory = range_at(found.bias + segment.p_vaddr, segment.p_memsz);
        if (segment.p_type == PT_GNU_EH_FRAME)
            found.unwind_table = memory.start;
        if (segment.p_type == PT_TLS)
            storage->tls_bytes = segment.p_memsz;
        if (segment.p_type == PT_LOAD)
            found.range =
                joined(found.range, (struct range){range_pages(memory).start, memory.end});
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W))
            storage->data = joined(storage->data, memory);
    }
    return found;
}

static bool describe(const struct link_map *entry, uintptr_t address, struct module *module)
{
    const struct module found = read_entry(entry, &(struct module_storage){0});
    if (range_contains(found.range, address))
        *module = found;
    return range_contains(found.range, address);
}

/* Reads the list that the loader keeps for debuggers. It has no ranges, but modules do not overlap,
 * so only those with the nearest dynamic sections can hold the address. Another thread may free an
 * entry under us, which the copies and the bound make harmless. */
static bool search_list(uintptr_t address, struct module *module)
{
    struct link_map above = {0}, below = {0}, entry = {.l_next = _r_debug.r_map};
    for (size_t count = 0;
         count < MOST_MODULES && entry.l_next && peek_copy(&entry, entry.l_next, sizeof entry);
         count++) {
        const uintptr_t dynamic = (uintptr_t)entry.l_ld;
        if (dynamic > address && (!above.l_ld || dynamic < (uintptr_t)above.l_ld))
            above = entry;
        if (dynamic <= address && dynamic > (uintptr_t)below.l_ld)
            below = entry;
    }
    return describe(&above, address, module) || describe(&below, address, module);
}

void module_visit_all(void (*visit)(const struct module *module,
                                    const struct module_storage *storage, void *data),
                      void *data)
{
    struct link_map entry = {.l_next = _r_debug.r_map};
    for (size_t count = 0; count < MOST_MODULES; count++) {
        const struct link_map *original = entry.l_next;
        if (!original || !peek_copy(&entry, original, sizeof entry))
            return;
        char name[PATH_MAX] = "";
        for (size_t i = 0;
             i < sizeof name - 1 && peek_copy(&name[i], entry.l_name + i, 1) && name[i];)
            i++;
        struct module_storage storage;
        struct module module = read_entry(&entry, &storage);
        module.name = name;
        storage.tls_number = storage.tls_bytes ? descriptors_tls_number(original) : 0;
        if (!range_is_empty(module.range))
            visit(&module, &storage, data);
    }
}

void module_use_finder(void *function)
{
    finder = (object_finder)function;
}

bool module_find(uintptr_t address, struct module *module)
{
    const object_finder find = finder;
    struct found_object found;
    if (!find)
        return search_list(address, module);
    if (find(address, &found) != 0)
        return false;
    *module = (struct module){.range = found.range,
                              .bias = found.entry->l_addr,
                              .unwind_table = found.unwind_table,
                              .dynamic = (uintptr_t)found.entry->l_ld,
                              .name = found.entry->l_name};
    return true;
}

struct range module_build_id_in(struct range notes, size_t alignment)
{
    alignment = alignment == 8 ? 8 : 4;
    for (Elf64_Nhdr note; notes.start + sizeof note <= notes.end &&
                          peek_copy(&note, (const void *)notes.start, sizeof note);) {
        const uintptr_t owner_place = notes.start + sizeof note;
        const struct range contents =
            range_at(align_up(owner_place + note.n_namesz, alignment), note.n_descsz);
        char owner[sizeof ELF_NOTE_GNU];
        if (contents.end <= notes.end && note.n_type == NT_GNU_BUILD_ID &&
            note.n_namesz == sizeof owner &&
            peek_copy(owner, (const void *)owner_place, sizeof owner) &&
            memcmp(owner, ELF_NOTE_GNU, sizeof owner) == 0)
            return contents;
        notes.start = align_up(contents.end, alignment);
    }
    return (struct range){0};
}

struct range module_build_id(const struct module *module)
{
    struct range id = {0};
    struct segments rest = segments_of(module);
    for (Elf64_Phdr segment; !id.start && take_segment(&rest, &segment);)
        if (segment.p_type == PT_NOTE)
            id = module_build_id_in(range_at(module->bias + segment.p_vaddr, segment.p_filesz),
                                    segment.p_align);
    return id;
}

void module_visit_code(const struct module *module, code_visitor visit, void *data)
{
    for (struct segments rest = segments_of(module); rest.first < rest.end; rest.first++)
        if (rest.first->p_type == PT_LOAD && (rest.first->p_flags & PF_X))
            visit(range_at(module->bias + rest.first->p_vaddr, rest.first->p_filesz),
                  rest.first->p_flags & PF_R, data);
}

static bool read_mapped_path(struct range mapping, struct text *path)
{
    struct text link = TEXT(64);
    text_add(&link, "/proc/self/map_files/");
    text_add_hexadecimal(&link, mapping.start);
    text_add(&link, "-");
    text_add_hexadecimal(&link, mapping.end);
    const long length =
        os_syscall(SYS_readlinkat, AT_FDCWD, link.bytes, path->bytes, path->capacity - 1);
    path->length = length > 0 ? (size_t)length : 0;
    path->bytes[path->length] = '\0';
    return length > 0;
}

void module_path(const struct module *module, struct text *path)
{
    struct segments rest = segments_of(module);
    for (Elf64_Phdr segment; take_segment(&rest, &segment);) {
        const struct range memory = range_at(module->bias + segment.p_vaddr, segment.p_filesz);
        if (segment.p_type == PT_LOAD && read_mapped_path(range_pages(memory), path))
            return;
    }
    text_add(path, *module->name ? module->name : (const char *)getauxval(AT_EXECFN));
}

static struct range extent_of(const Elf64_Ehdr *header)
{
    size_t size = 0;
    for (struct segments rest = segments_after(header); rest.first < rest.end; rest.first++)
        if (rest.first->p_type == PT_LOAD)
            size = rest.first->p_vaddr + rest.first->p_memsz;
    return range_at((uintptr_t)header, size);
}

struct range module_of_loader(void)
{
    return extent_of((const Elf64_Ehdr *)_r_debug.r_ldbase);
}

struct range module_of_library(void)
{
    return extent_of(&own_header);
}
