#include "linkage.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

struct linkage {
    int descriptor;
    Elf *elf; /* or NULL, which libelf takes for a file with nothing in it */
};

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
};

linkage *linkage_read(const char *path)
{
    linkage *file = g_new0(linkage, 1);
    file->descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    elf_version(EV_CURRENT);
    if (file->descriptor >= 0)
        file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    return file;
}

void linkage_free(linkage *file)
{
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file);
}

/* Moves on to the next section of the type, starting from a zeroed one. */
static bool next_section(const linkage *file, Elf64_Word type, struct section *section)
{
    while ((section->handle = elf_nextscn(file->elf, section->handle)))
        if (gelf_getshdr(section->handle, &section->header) && section->header.sh_type == type)
            return true;
    return false;
}

static const char *string_at(const linkage *file, size_t table, size_t offset)
{
    const char *string = elf_strptr(file->elf, table, offset);
    return string ? string : "";
}

static const char *dynamic_string(const linkage *file, Elf64_Sxword tag, const char *prefix)
{
    struct section section = {0};
    Elf_Data *data =
        next_section(file, SHT_DYNAMIC, &section) ? elf_getdata(section.handle, NULL) : NULL;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        const char *string =
            entry.d_tag == tag ? string_at(file, section.header.sh_link, entry.d_un.d_val) : NULL;
        if (string && g_str_has_prefix(string, prefix))
            return string;
    }
    return NULL;
}

const char *linkage_soname(const linkage *file)
{
    const char *soname = dynamic_string(file, DT_SONAME, "");
    return soname ? soname : "";
}

const char *linkage_needed(const linkage *file, const char *prefix)
{
    return dynamic_string(file, DT_NEEDED, prefix);
}

static bool is_copied(const linkage *file, int symbol)
{
    for (struct section section = {0}; next_section(file, SHT_RELA, &section);) {
        Elf_Data *data = elf_getdata(section.handle, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++)
            if (relocation.r_info == GELF_R_INFO(symbol, R_X86_64_COPY))
                return true;
    }
    return false;
}

static const char *section_name(const linkage *file, size_t index)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(file->elf, &names) != 0 ||
        !gelf_getshdr(elf_getscn(file->elf, index), &header))
        return "";
    return string_at(file, names, header.sh_name);
}

static enum symbol_role role_of(const linkage *file, int index, const GElf_Sym *symbol)
{
    if (symbol->st_shndx == SHN_UNDEF)
        return GELF_ST_BIND(symbol->st_info) == STB_WEAK ? SYMBOL_OPTIONAL : SYMBOL_IMPORTED;
    const bool is_variable = GELF_ST_TYPE(symbol->st_info) == STT_OBJECT;
    return is_variable && is_copied(file, index) ? SYMBOL_IMPORTED : SYMBOL_EXPORTED;
}

GArray *linkage_symbols(const linkage *file, const char *prefix)
{
    GArray *symbols = g_array_new(false, false, sizeof(struct dynamic_symbol));
    struct section section = {0};
    Elf_Data *data =
        next_section(file, SHT_DYNSYM, &section) ? elf_getdata(section.handle, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = string_at(file, section.header.sh_link, symbol.st_name);
        if (!g_str_has_prefix(name, prefix))
            continue;
        const struct dynamic_symbol found = {name, role_of(file, i, &symbol),
                                             section_name(file, symbol.st_shndx)};
        g_array_append_val(symbols, found);
    }
    return symbols;
}

bool linkage_has_constant(const linkage *file, const char *text)
{
    for (struct section section = {0}; next_section(file, SHT_PROGBITS, &section);) {
        if (strcmp(section_name(file, elf_ndxscn(section.handle)), ".rodata") != 0)
            continue;
        const Elf_Data *data = elf_rawdata(section.handle, NULL);
        if (data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text)))
            return true;
    }
    return false;
}
