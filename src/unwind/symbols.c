#include "unwind/symbols.h"

#include <sys/auxv.h>

#include "glibc/module.h"
#include "unwind/image.h"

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
