/* The registers as call frame information knows them. */
#ifndef GLEANER_ARCH_REGISTERS_H
#define GLEANER_ARCH_REGISTERS_H

#include <stdint.h>

/* The ABI's numbers for the registers. The return address counts as one. */
enum {
    CFI_RBX = 3,
    CFI_FRAME_POINTER = 6,
    CFI_STACK_POINTER = 7,
    CFI_R12 = 12,
    CFI_R13,
    CFI_R14,
    CFI_R15,
    CFI_RETURN_ADDRESS
};
enum { CFI_REGISTERS = CFI_RETURN_ADDRESS + 1 };

/* Those that a call preserves. */
#define CFI_PRESERVED CFI_RBX, CFI_FRAME_POINTER, CFI_R12, CFI_R13, CFI_R14, CFI_R15
enum { CFI_PRESERVED_COUNT = 6 };

/* Stores those, the stack pointer and the instruction pointer of the calling function. */
static inline __attribute__((always_inline)) void registers_read_own(uintptr_t of[CFI_REGISTERS])
{
    __asm__ volatile("mov %%rbx, 3*8(%0); mov %%rbp, 6*8(%0); mov %%rsp, 7*8(%0)\n"
                     "mov %%r12, 12*8(%0); mov %%r13, 13*8(%0); mov %%r14, 14*8(%0)\n"
                     "mov %%r15, 15*8(%0); lea 0(%%rip), %%rax; mov %%rax, 16*8(%0)"
                     :
                     : "D"(of)
                     : "rax", "memory");
}

#endif
