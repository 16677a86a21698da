#include "os/module.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "os/syscall.h"

extern const Elf64_Ehdr own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

bool module_find(uintptr_t address, struct module *module)
{
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) == 0) {
        *module = (struct module){
            .range = {(uintptr_t)found.dlfo_map_start, (uintptr_t)found.dlfo_map_end},
            .bias = found.dlfo_link_map->l_addr,
            .unwind_table = (uintptr_t)found.dlfo_eh_frame,
            .name = found.dlfo_link_map->l_name};
        return true;
    }
#endif
    (void)address, (void)module;
    return false;
}

struct segments {
    const Elf64_Phdr *first, *end;
};

static struct segments segments_after(const Elf64_Ehdr *header)
{
    const Elf64_Phdr *first = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
    return (struct segments){first, first + header->e_phnum};
}

/* glibc gives the executable's range segment by segment if they have gaps between them. */
static struct segments segments_of(const struct module *module)
{
    if (!*module->name) {
        const Elf64_Phdr *first = (const Elf64_Phdr *)getauxval(AT_PHDR);
        return (struct segments){first, first + getauxval(AT_PHNUM)};
    }
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->range.start;
    const bool is_mapped = memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
                           header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) <= PAGE_BYTES;
    return is_mapped ? segments_after(header) : (struct segments){0};
}

static struct range find_build_id(struct range notes, size_t alignment)
{
    while (notes.start + sizeof(Elf64_Nhdr) <= notes.end) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)notes.start;
        const struct range contents =
            range_at(align_up((uintptr_t)(note + 1) + note->n_namesz, alignment), note->n_descsz);
        if (contents.end <= notes.end && note->n_type == NT_GNU_BUILD_ID &&
            note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            return contents;
        notes.start = align_up(contents.end, alignment);
    }
    return (struct range){0};
}

struct range module_build_id(const struct module *module)
{
    struct range id = {0};
    for (struct segments rest = segments_of(module); rest.first < rest.end && !id.start;
         rest.first++)
        if (rest.first->p_type == PT_NOTE)
            id = find_build_id(range_at(module->bias + rest.first->p_vaddr, rest.first->p_filesz),
                               rest.first->p_align == 8 ? 8 : 4);
    return id;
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
    for (struct segments rest = segments_of(module); rest.first < rest.end; rest.first++) {
        const struct range memory =
            range_at(module->bias + rest.first->p_vaddr, rest.first->p_filesz);
        if (rest.first->p_type == PT_LOAD && read_mapped_path(range_pages(memory), path))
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

bool loader_is_adding(void)
{
    return _r_debug.r_state == RT_ADD;
}

bool loader_is_removing(void)
{
    return _r_debug.r_state == RT_DELETE;
}
