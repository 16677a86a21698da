/* See wipe.h. */

.macro function name
    .p2align 4
    .type \name, @function
    .globl \name
    .hidden \name
\name:
    .cfi_startproc
.endm

.macro wipe_and_end name, depth
    pxor %xmm0, %xmm0
    sub $\depth + 8, %rsp
    .cfi_adjust_cfa_offset \depth + 8
    .set .Lplace, 0
    .rept \depth / 16
    movups %xmm0, .Lplace(%rsp)
    .set .Lplace, .Lplace + 16
    .endr
    movq %xmm0, \depth(%rsp)
    add $\depth + 8, %rsp
    .cfi_adjust_cfa_offset -(\depth + 8)
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

    .text

/* As deep as malloc, realloc and free go while they have a block's address. */
function wipe_traces
    mov %rdi, %rax
    .irp name, ecx, edx, esi, edi, r8d, r9d, r10d, r11d
    xor %\name, %\name
    .endr
    .irp number, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    pxor %xmm\number, %xmm\number
    .endr
    wipe_and_end wipe_traces, 640

/* As deep as a wrapper and libc go in a call that waits, with the red zone. */
function wipe_stack
    wipe_and_end wipe_stack, 1024

    .section .note.GNU-stack, "", @progbits
