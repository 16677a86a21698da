#include "binary.h"
#include "common/words.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

/* Facts about the file that are needed only to choose its `enum binary_kind`. */
struct traits {
    bool is_pie, is_loader;
};

/* Looks for the name of a sanitizer's environment variable, which remains even when its runtime is
 * linked in and stripped of symbols. The first match counts, since AddressSanitizer contains
 * LeakSanitizer. */
static const char *find_sanitizer(Elf *elf)
{
    static const struct {
        const char *variable, *name;
    } sanitizers[] = {
        {"HWASAN_OPTIONS", "HWAddressSanitizer"}, {"ASAN_OPTIONS", "AddressSanitizer"},
        {"MSAN_OPTIONS", "MemorySanitizer"},      {"TSAN_OPTIONS", "ThreadSanitizer"},
        {"LSAN_OPTIONS", "LeakSanitizer"},
    };
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    for (size_t i = 0; bytes && i < sizeof sanitizers / sizeof *sanitizers; i++)
        if (memmem(bytes, size, sanitizers[i].variable, strlen(sanitizers[i].variable) + 1))
            return sanitizers[i].name;
    return NULL;
}

static bool names_loader(Elf *elf, Elf_Data *data, size_t strings)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        const char *name =
            entry.d_tag == DT_SONAME ? elf_strptr(elf, strings, entry.d_un.d_val) : NULL;
        if (name)
            return strcmp(name, GLIBC_LOADER_NAME) == 0;
    }
    return false;
}

static void read_sections(Elf *elf, struct binary *binary, struct traits *traits)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_DYNSYM)
            binary->malloc = provider_classify(elf, elf_getdata(section, NULL), header.sh_link);
        else if (header.sh_type == SHT_DYNAMIC)
            traits->is_loader = names_loader(elf, elf_getdata(section, NULL), header.sh_link);
    }
}

static void read_dynamic(Elf_Data *data, struct binary *binary, struct traits *traits)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
            traits->is_pie = true;
        if (entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT)
            binary->has_auditor = true;
    }
}

/* Returns false if the file is damaged. */
static bool read_segments(Elf *elf, struct binary *binary, struct traits *traits)
{
    size_t count = 0;
    if (elf_getphdrnum(elf, &count) != 0 || count == 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, (int)i, &header))
            return false;
        if (header.p_type != PT_INTERP && header.p_type != PT_DYNAMIC)
            continue;
        Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)header.p_offset, header.p_filesz,
                                              header.p_type == PT_INTERP ? ELF_T_BYTE : ELF_T_DYN);
        if (!data)
            return false;
        if (header.p_type == PT_DYNAMIC)
            read_dynamic(data, binary, traits);
        else if (data->d_size && memchr(data->d_buf, '\0', data->d_size))
            binary->loader = words_intern((const char *)data->d_buf);
        else
            return false;
    }
    return true;
}

static enum binary_kind classify(Elf *elf, struct binary *binary)
{
    GElf_Ehdr header;
    if (elf_kind(elf) != ELF_K_ELF)
        return BINARY_NOT_ELF;
    if (!gelf_getehdr(elf, &header))
        return BINARY_DAMAGED;
    if (header.e_machine != EM_X86_64 && header.e_machine != EM_386)
        return BINARY_OTHER_MACHINE;
    if (gelf_getclass(elf) == ELFCLASS32)
        return BINARY_32_BIT;
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return BINARY_NOT_A_PROGRAM;

    struct traits traits = {0};
    if (!read_segments(elf, binary, &traits))
        return BINARY_DAMAGED;
    read_sections(elf, binary, &traits);
    if (binary->malloc != MALLOC_NOT_DEFINED)
        binary->sanitizer = find_sanitizer(elf);
    if (binary->loader)
        return BINARY_DYNAMIC;
    if (header.e_type == ET_EXEC)
        return BINARY_STATIC;
    if (traits.is_pie)
        return BINARY_STATIC_PIE;
    return traits.is_loader ? BINARY_LOADER : BINARY_NOT_A_PROGRAM;
}

struct binary binary_read(const char *path)
{
    struct binary binary = {.kind = BINARY_NOT_ELF};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return binary;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    binary.kind = classify(elf, &binary);
    elf_end(elf);
    close(descriptor);
    return binary;
}
