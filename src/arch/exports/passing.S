/* See passing.h. */
    .text

.macro passed_on name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov 24(%rsp), %rdi
    call before_\name
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
.endm

passed_on dlopen
passed_on dlmopen
passed_on dlsym
passed_on dlvsym

    .section .note.GNU-stack, "", @progbits
