#include "os/symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "os/module.h"
#include "os/syscall.h"

/* Empty unless the file has all of it. Nothing else reads the sections, so they may be garbage. */
static struct range part_of(struct range file, uint64_t offset, uint64_t size)
{
    const bool fits = offset <= range_size(file) && size <= range_size(file) - offset;
    return fits ? range_at(file.start + offset, size) : (struct range){0};
}

static bool has_name(struct range names, const Elf64_Sym *symbol, const char *name)
{
    const struct range bytes = part_of(names, symbol->st_name, strlen(name) + 1);
    return bytes.start && memcmp((const void *)bytes.start, name, range_size(bytes)) == 0;
}

static void search_file(struct range file, uintptr_t bias, struct wanted_function *wanted,
                        size_t count)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.start;
    const Elf64_Shdr *sections =
        (const Elf64_Shdr *)part_of(file, header->e_shoff, header->e_shnum * sizeof *sections)
            .start;
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        if (sections[i].sh_type != SHT_SYMTAB || sections[i].sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *strings = &sections[sections[i].sh_link];
        const struct range names = part_of(file, strings->sh_offset, strings->sh_size),
                           table = part_of(file, sections[i].sh_offset, sections[i].sh_size);
        for (size_t j = 0; j < range_size(table) / sizeof(Elf64_Sym); j++) {
            const Elf64_Sym *symbol = (const Elf64_Sym *)table.start + j;
            if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
                continue;
            for (size_t k = 0; k < count; k++)
                if (!wanted[k].address && has_name(names, symbol, wanted[k].name))
                    wanted[k].address = (void *)(bias + symbol->st_value);
        }
    }
}

static struct range map_executable(void)
{
    struct stat status = {0};
    const long file = os_syscall(SYS_openat, AT_FDCWD, "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (struct range){0};
    os_syscall(SYS_newfstatat, file, "", &status, AT_EMPTY_PATH);
    const long start = os_syscall(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    os_syscall(SYS_close, file);
    return os_failed(start) ? (struct range){0}
                            : range_at((uintptr_t)start, (size_t)status.st_size);
}

void symbols_find_functions(struct wanted_function *wanted, size_t count)
{
    const struct range file = map_executable();
    if (range_is_empty(file))
        return;
    /* The file is the loader if that was run by name. */
    const uintptr_t entry = getauxval(AT_ENTRY);
    struct module program;
    if (module_find(entry, &program) &&
        program.bias + ((const Elf64_Ehdr *)file.start)->e_entry == entry)
        search_file(file, program.bias, wanted, count);
    os_syscall(SYS_munmap, file.start, range_size(file));
}
