#include "provider.h"

#include <ctype.h>
#include <gelf.h>
#include <stdbool.h>
#include <string.h>

/* These lists end in NULL. */
static const char *const mallocs[] = {"malloc", NULL}, *const frees[] = {"free", NULL};
static const char *const libc_allocators[] = {"__libc_malloc", "__libc_calloc", "__libc_realloc",
                                              "__libc_memalign", NULL};
static const char *const siblings[] = {"calloc",         "realloc",       "memalign",
                                       "posix_memalign", "aligned_alloc", NULL};
static const char *const look_ups[] = {"dlsym", "dlvsym", NULL};

/* The variables that jemalloc, tcmalloc and mimalloc read, which even a stripped file has. */
static const char *const allocator_marks[] = {"MALLOC_CONF", "TCMALLOC_", "mimalloc_", NULL};

enum role { IMPORTED, DEFINED };

struct symbols {
    Elf *elf;
    Elf_Data *table;
    size_t strings;
};

static bool has_symbol(struct symbols symbols, enum role role, const char *const *names)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols.table, i, &symbol); i++) {
        const char *name = elf_strptr(symbols.elf, symbols.strings, symbol.st_name);
        if (!name || role != (symbol.st_shndx == SHN_UNDEF ? IMPORTED : DEFINED))
            continue;
        for (const char *const *wanted = names; *wanted; wanted++)
            if (strcmp(name, *wanted) == 0)
                return true;
    }
    return false;
}

/* The linker may have made the string the tail of a longer one, such as "real_malloc". */
static bool has_string_malloc(const char *bytes, size_t size)
{
    for (const char *found = bytes, *end = bytes + size;
         (found = memmem(found, (size_t)(end - found), "malloc", sizeof "malloc")); found++)
        if (found == bytes || !isalpha((unsigned char)found[-1]))
            return true;
    return false;
}

static bool has_allocator_mark(const char *bytes, size_t size)
{
    for (const char *const *mark = allocator_marks; *mark; mark++)
        if (memmem(bytes, size, *mark, strlen(*mark)))
            return true;
    return false;
}

static bool has_constant(Elf *elf, bool (*is_among)(const char *bytes, size_t size))
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
            (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC)
            continue;
        const Elf_Data *data = elf_rawdata(section, NULL);
        if (data && data->d_buf && is_among(data->d_buf, data->d_size))
            return true;
    }
    return false;
}

/* If a file defines malloc but not free, libc's free must accept its blocks. So a call to one of
 * malloc's siblings then counts too. */
static bool calls_libc_allocator(struct symbols own)
{
    return has_symbol(own, IMPORTED, libc_allocators) ||
           (!has_symbol(own, DEFINED, frees) && has_symbol(own, IMPORTED, siblings));
}

/* Many programs call dlsym, so that counts as a wrapper's look-up only if the file also holds the
 * string "malloc". */
static bool looks_up_malloc(struct symbols own)
{
    return has_symbol(own, IMPORTED, look_ups) && has_constant(own.elf, has_string_malloc) &&
           !has_constant(own.elf, has_allocator_mark);
}

enum malloc_kind provider_classify(Elf *elf, Elf_Data *symbols, size_t strings)
{
    const struct symbols own = {elf, symbols, strings};
    if (!has_symbol(own, DEFINED, mallocs))
        return MALLOC_NOT_DEFINED;
    return calls_libc_allocator(own) || looks_up_malloc(own) ? MALLOC_WRAPPER : MALLOC_ALLOCATOR;
}
