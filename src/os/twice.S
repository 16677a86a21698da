/* See twice.h. */
#include <sys/syscall.h>

    .text
    .globl vfork, __vfork
    .type vfork, @function
    .type __vfork, @function
vfork:
__vfork:
    .cfi_startproc
    sub $8, %rsp
    .cfi_adjust_cfa_offset 8
    call vfork_prepare
    add $8, %rsp
    .cfi_adjust_cfa_offset -8
    pop %rsi /* the child will overwrite the stack's copy of the return address */
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rsi
    mov $SYS_vfork, %eax
    syscall
    push %rsi
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rip, -8
    mov %rax, %rdi
    jmp vfork_finish
    .cfi_endproc
    .size vfork, . - vfork

.macro preceded name, hook
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    call \hook
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
.endm

preceded __sigsetjmp, before_sigsetjmp
preceded getcontext, before_getcontext

    .section .note.GNU-stack, "", @progbits
