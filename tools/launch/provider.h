/* What kind of malloc an ELF file defines, as far as can be told without running it. */
#ifndef GLEANER_LAUNCH_PROVIDER_H
#define GLEANER_LAUNCH_PROVIDER_H

#include <libelf.h>

enum malloc_kind {
    MALLOC_NOT_DEFINED,
    MALLOC_WRAPPER,   /* it goes on to glibc's, and so to Gleaner's */
    MALLOC_ALLOCATOR, /* it has a heap of its own */
};

/* `symbols` is the dynamic symbol table, and `strings` the index of the section with its names. */
enum malloc_kind provider_classify(Elf *elf, Elf_Data *symbols, size_t strings);

#endif
