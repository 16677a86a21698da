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

    .section .note.GNU-stack, "", @progbits
