/* How glibc mangles a pointer: XORed with a secret of the process, and rotated left by 17 bits.
 * setjmp saves the frame and stack pointers in that form. */
#ifndef GLEANER_GLIBC_MANGLING_H
#define GLEANER_GLIBC_MANGLING_H

#include <stdint.h>

#include "arch/cpu.h"

enum { MANGLING_ROTATION = 17 };

/* In a jmp_buf, the bytes from the frame pointer to the stack pointer. */
enum { JUMP_BUFFER_DISTANCE = 5 * sizeof(uintptr_t) };

/* The secret. For a thread that glibc has set up. */
static inline uintptr_t mangling_guard(void)
{
    enum { PLACE_IN_DESCRIPTOR = 0x30 };
    return *(const uintptr_t *)(cpu_thread_pointer() + PLACE_IN_DESCRIPTOR);
}

static inline uintptr_t mangling_undo(uintptr_t word, uintptr_t guard)
{
    return (word >> MANGLING_ROTATION | word << (8 * sizeof word - MANGLING_ROTATION)) ^ guard;
}

#endif
