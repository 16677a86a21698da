/* See wipe.h. */

/* As deep as a call of malloc, realloc or free goes while it has a block's address. */
#define DEPTH 512

    .text
    .p2align 4
    .type os_wipe_traces, @function
    .globl os_wipe_traces
    .hidden os_wipe_traces
os_wipe_traces:
    .cfi_startproc
    mov %rdi, %rax
    .irp name, ecx, edx, esi, edi, r8d, r9d, r10d, r11d
    xor %\name, %\name
    .endr
    pxor %xmm0, %xmm0
    sub $DEPTH + 8, %rsp
    .cfi_adjust_cfa_offset DEPTH + 8
    .set .Lplace, 0
    .rept DEPTH / 16
    movups %xmm0, .Lplace(%rsp)
    .set .Lplace, .Lplace + 16
    .endr
    mov %rcx, DEPTH(%rsp)
    add $DEPTH + 8, %rsp
    .cfi_adjust_cfa_offset -(DEPTH + 8)
    ret
    .cfi_endproc
    .size os_wipe_traces, . - os_wipe_traces

    .section .note.GNU-stack, "", @progbits
