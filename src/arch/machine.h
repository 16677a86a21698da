/* The sizes of x86-64, and its names in the formats that Linux uses. It needs nothing else. */
#ifndef GLEANER_ARCH_MACHINE_H
#define GLEANER_ARCH_MACHINE_H

#include <elf.h>
#include <linux/audit.h>
#include <stdbool.h>
#include <stddef.h>

enum { PAGE_SHIFT = 12, ADDRESS_BITS = 47 };
#define PAGE_BYTES ((size_t)1 << PAGE_SHIFT)

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

/* A function may use this much below its stack pointer. */
enum { RED_ZONE = 128 };

#define MACHINE_AUDIT_ARCH AUDIT_ARCH_X86_64

/* Whether a relocation of this type stores a symbol's whole address in a word. */
static inline bool machine_relocation_is_address(size_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

#endif
