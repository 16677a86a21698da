/* Recovering a system call's number from the instructions before it. The assembler encodes the
 * samples. A wrong answer would restart another call, so where it cannot tell it must say so. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "../support/stepper.h"

#include "arch/decode.h"

enum { UNKNOWN = -1, IN_RBX = 7, IN_RDX = 230, IN_R8 = 35, IN_R9 = 271, IN_R12 = 100000 };
enum { AT_RSP_16 = 61, AT_RSP_24 = 45, AT_RBP_MINUS_8 = 232 };

struct sample {
    const char *text;
    struct range code;
    struct range caller; /* or empty */
    long number;
};

static struct sample sample;

/* The code lies at the very start of a mapping, or else after other instructions. */
static long decode_after(size_t padding)
{
    enum { RETURN = 0xc3 };
    char *pages = mmap(NULL, 2 * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    char *code = pages + PAGE_BYTES;
    CHECK(mprotect(code, PAGE_BYTES, PROT_READ | PROT_WRITE) == 0);
    memset(code, RETURN, padding);
    char *next = mempcpy(code + padding, (const void *)sample.code.start, range_size(sample.code));
    const uintptr_t stack[] = {sample.caller.end, 1, AT_RSP_16, AT_RSP_24, AT_RBP_MINUS_8};
    *next = (char)RETURN;
    const ucontext_t context = {
        .uc_mcontext.gregs = {[REG_RIP] = (greg_t)next,
                              [REG_RAX] = -EINTR,
                              [REG_RBX] = IN_RBX,
                              [REG_RDX] = IN_RDX,
                              [REG_R8] = IN_R8,
                              [REG_R9] = IN_R9,
                              [REG_R12] = IN_R12,
                              [REG_RSP] = (greg_t)stack,
                              [REG_RBP] = (greg_t)(stack + COUNT_OF(stack))}};
    return decode_call_number(&context);
}

static void decodes(void)
{
    start_collector("");
    CHECK_EQUAL(decode_after(0), sample.number);
    CHECK_EQUAL(decode_after(100), sample.number);
}

static void test_sample(void)
{
    test(decodes, "%s: %s", sample.number == UNKNOWN ? "unknown" : "known", sample.text);
}

/* Basic assembly leaves the percent signs alone, but has no operands: hence the named labels. */
#define ASSEMBLE(name, instructions)                                          \
    __asm__(".pushsection .rodata\n" #name "_start: " instructions "\n" #name \
            "_end:\n.popsection");                                            \
    extern const char name##_start[], name##_end[];                           \
    const struct range name##_code = {(uintptr_t)name##_start, (uintptr_t)name##_end}

#define SAMPLE(name, wanted, instructions)                                                     \
    ASSEMBLE(name, instructions "; syscall");                                                  \
    sample = (struct sample){.text = (instructions), .code = name##_code, .number = (wanted)}; \
    test_sample()

#define CALLER(name, wanted, instructions)                                  \
    ASSEMBLE(name, instructions);                                           \
    sample = (struct sample){instructions, stub_code, name##_code, wanted}; \
    test_sample()

static void test_callers_of_a_stub(void)
{
    ASSEMBLE(stub, "mov %rsi, %rax; mov %rdx, %rdi; mov %rcx, %rsi; mov %r8, %rdx; syscall");
    CALLER(gives_constant, 7, "mov $7, %esi; call .");
    CALLER(gives_saved, IN_RBX, "mov %rbx, %rsi; mov %r11, %rdi; call .");
    CALLER(gives_spilled, AT_RSP_24, "mov 16(%rsp), %rsi; mov %rdx, %r8; call .");
    CALLER(gives_argument, UNKNOWN, "mov %r8, %rsi; call .");
    CALLER(pushes_later, UNKNOWN, "mov 16(%rsp), %rsi; push %r8; call .");
    CALLER(calls_by_pointer, UNKNOWN, "mov $7, %esi; mov %rdx, %r8; call *%rbx");
}

int main(void)
{
    SAMPLE(constant, 7, "mov $7, %eax");
    SAMPLE(extended, 202, "mov $202, %rax");
    SAMPLE(wide, 35, "movabs $35, %rax");
    SAMPLE(zero, 0, "xor %eax, %eax");
    SAMPLE(latest, 2, "mov $1, %eax; mov $2, %eax");
    SAMPLE(copied, IN_RBX, "mov %ebx, %eax");
    SAMPLE(copied_with_prefix, IN_R9, "mov %r9d, %eax");
    SAMPLE(copied_wide, IN_R8, "mov %r8, %rax");
    SAMPLE(copied_with_sign, IN_RDX, "movslq %edx, %rax");
    SAMPLE(arguments, 45, "mov $45, %eax; mov %rbx, %rdi; xor %r8d, %r8d; mov $1, %r10d");
    SAMPLE(loads, 23, "mov $23, %eax; mov 8(%rsp), %rsi; mov (%rbx), %edi; lea 512(%rbp), %rdx");
    SAMPLE(addresses, 61, "mov $61, %eax; lea 64(%rip), %rsi; mov 16(,%rbx,8), %rdi");
    SAMPLE(other_register, 1, "mov $1, %eax; mov $9, %r8d");
    SAMPLE(spilled, AT_RSP_16, "mov 16(%rsp), %rax");
    SAMPLE(in_frame, AT_RBP_MINUS_8, "mov -8(%rbp), %eax; mov %rbx, %rdi");

    SAMPLE(nothing, UNKNOWN, "nop");
    SAMPLE(from_memory, UNKNOWN, "mov $1, %eax; mov (%rbx), %eax");
    SAMPLE(computed, UNKNOWN, "mov $1, %eax; add $6, %eax");
    SAMPLE(mixed, UNKNOWN, "mov $1, %eax; xor %ebx, %eax");
    SAMPLE(after_call, UNKNOWN, "mov $1, %eax; call *%rbx");
    SAMPLE(source_changed, UNKNOWN, "mov %ebx, %eax; mov %edx, %ebx");
    SAMPLE(source_clobbered, UNKNOWN, "mov %ecx, %eax");
    SAMPLE(only_other_register, UNKNOWN, "mov $9, %r8d");
    SAMPLE(too_large, UNKNOWN, "mov %r12d, %eax");
    SAMPLE(too_far, UNKNOWN, "mov $1, %eax; .rept 30; mov %ebx, %edi; .endr");
    SAMPLE(slot_changed, UNKNOWN, "mov 16(%rsp), %rax; mov %rbx, 16(%rsp)");
    SAMPLE(frame_moved, UNKNOWN, "mov 16(%rsp), %rax; add $8, %rsp");
    SAMPLE(other_base, UNKNOWN, "mov 16(%r12), %rax");
    SAMPLE(indexed, UNKNOWN, "mov 16(%rsp,%r12), %rax");
    test_callers_of_a_stub();
    return tests_done();
}
