/* What C cannot say: system call instructions, stack switches and their unwind data. */
#include <sys/syscall.h>

#define SIG_SETMASK 2

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

.macro function name
    .p2align 4
    .type \name, @function
    label \name
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro save register
    push \register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
.endm

.macro restore register
    pop \register
    .cfi_adjust_cfa_offset -8
    .cfi_restore \register
.endm

/* Makes the struct system_call that \call points to. */
.macro perform call
    mov (\call), %rax
    mov 8(\call), %rdi
    mov 16(\call), %rsi
    mov 24(\call), %rdx
    mov 32(\call), %r10
    mov 40(\call), %r8
    mov 48(\call), %r9
    syscall
.endm

/* Sets the signal mask to what %rsi points to. */
.macro set_mask
    mov $SYS_rt_sigprocmask, %eax
    mov $SIG_SETMASK, %edi
    xor %edx, %edx
    mov $8, %r10d
    syscall
.endm

/* DW_CFA_expression: DWARF register \number is general register \index of the ucontext at %rsp. */
.macro in_context number, index
    .cfi_escape 0x10, \number, 3, 0x77, ((40 + 8 * \index) & 0x7f) | 0x80, (40 + 8 * \index) >> 7
.endm

    .text
label os_exempt_start

function os_perform
    mov %rdi, %r11
    perform %r11
    ret
end os_perform

/* A signal that arrives in the window finds that the call has not run, or is to be restarted. */
function os_perform_unmasked
    save %rbx
    save %r12
    mov %rdi, %rbx
    mov %rdx, %r12
    set_mask
label os_window_start
    perform %rbx
label os_window_end
    mov %rax, %rbx
    mov %r12, %rsi
    set_mask
    mov %rbx, %rax
    restore %r12
    restore %rbx
    ret
end os_perform_unmasked

/* Unwinders look up the byte before a return address, so the unwind data starts at a nop. */
    .p2align 4
    .cfi_startproc simple
    .cfi_signal_frame
    .cfi_escape 0x0f, 4, 0x77, 0xa0, 0x01, 0x06 /* the CFA is the saved %rsp */
    in_context 8, 0
    in_context 9, 1
    in_context 10, 2
    in_context 11, 3
    in_context 12, 4
    in_context 13, 5
    in_context 14, 6
    in_context 15, 7
    in_context 5, 8
    in_context 4, 9
    in_context 6, 10
    in_context 3, 11
    in_context 1, 12
    in_context 0, 13
    in_context 2, 14
    in_context 7, 15
    in_context 16, 16
    nop
    .type os_sigreturn, @function
label os_sigreturn
    movq $SYS_rt_sigreturn, %rax /* unwinders also know a signal frame by these very bytes */
    syscall
    ud2
end os_sigreturn

function os_clone
    mov %r8, %r9
    mov %rcx, %r8
    mov %rdx, %r10
    mov $SYS_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  .cfi_undefined %rip
    xor %ebp, %ebp
    mov %rsp, %rdi
    call *%r9
    mov $SYS_exit, %eax
    xor %edi, %edi
    syscall
    ud2
end os_clone

label os_exempt_end

function os_perform_trappably
    mov %rdi, %r11
    perform %r11
    ret
end os_perform_trappably

function os_jump_to_frame
    mov %rdi, %rsp
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    jmp *%r8
end os_jump_to_frame

function call_spilled
    .cfi_personality 0x1b, spill_personality
    save %rbx
    save %rbp
    save %r12
    save %r13
    save %r14
    save %r15
    save %r15 /* again, to align the stack */
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rsp, %rsi
    call *%rax
    add $56, %rsp
    .cfi_adjust_cfa_offset -56
    ret
end call_spilled

    .section .note.GNU-stack, "", @progbits
