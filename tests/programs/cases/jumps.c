/* setjmp saves rbp and rsp mangled, and either may be the only pointer to a block. */
#include <setjmp.h>

#include "../support/leak.h"
#include "../support/system.h"

enum { STACK_BYTES = 16 * KIB };
#define TAG ((uintptr_t)0x1234 << 48)

typedef int (*saver)(jmp_buf registers, int saves_mask);

/* What a suspended coroutine had. The rest of its state is `registers` alone. */
struct kept {
    uintptr_t rbp, rsp;
};

/* Calls `save` with rbp and rsp as in `kept`, and returns. After a longjmp to `registers` it
 * returns again, to the frame in `home`, with what they were put back into `kept`. */
void suspend(saver save, jmp_buf registers, struct kept *kept);
static __attribute__((used)) uintptr_t home;
__asm__(".text\n"
        "suspend: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, home(%rip)\n"
        "mov %rdx, %rbx; mov (%rbx), %rbp; mov 8(%rbx), %rsp\n"
        "mov %rdi, %rax; mov %rsi, %rdi; mov $1, %esi; call *%rax\n"
        "mov %rbp, (%rbx); mov %rsp, 8(%rbx)\n"
        "mov home(%rip), %rsp; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n"
        "resume: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, home(%rip)\n"
        "push %rax; mov $1, %esi; call longjmp@PLT");
void resume(jmp_buf registers);

static struct kept kept;
static jmp_buf scratch;

/* The parcel in rbp has the tag 0, and the one at the bottom of the stack 1. */
static NOINLINE void put_aside(saver save, void *place, uintptr_t tag)
{
    parcel_slot *stack = malloc(STACK_BYTES);
    CHECK(stack);
    *stack = parcel_new(1);
    kept = (struct kept){(uintptr_t)parcel_new(0) | tag, (uintptr_t)stack + STACK_BYTES};
    suspend(save, scratch, &kept);
    memset((void *)(stack + 1), 0, STACK_BYTES - sizeof(parcel_slot)); /* a wrapper's frames */
    memcpy(place, scratch, sizeof scratch);
    explicit_bzero(scratch, sizeof scratch);
    kept = (struct kept){0};
}

static NOINLINE void take_up(const void *place, uintptr_t tag)
{
    memcpy(scratch, place, sizeof scratch);
    resume(scratch);
    CHECK(parcel_intact((void *)(kept.rbp ^ tag), 0));
    CHECK(parcel_intact(*(parcel_slot *)(kept.rsp - STACK_BYTES), 1));
}

static void survive_in(char *places, size_t spacing, uintptr_t tag)
{
    const saver savers[] = {(saver)(void (*)(void))(setjmp), (saver)(void (*)(void))_setjmp,
                            __sigsetjmp};
    for (size_t i = 0; i < PARCELS; i++)
        put_aside(savers[i % COUNT_OF(savers)], places + i * spacing, tag);
    leak();
    for (size_t i = 0; i < PARCELS; i++)
        take_up(places + i * spacing, tag);
}

CASE(registers_in_globals)
{
    static jmp_buf places[PARCELS];
    survive_in((char *)places, sizeof *places, 0);
}

/* As when a stack is copied away, by a runtime that has only one. */
CASE(registers_copied_to_a_block_at_any_alignment)
{
    char *volatile places = calloc(PARCELS, sizeof(jmp_buf) + 1);
    CHECK(places);
    survive_in(places, sizeof(jmp_buf) + 1, 0);
}

CASE(tagged_pointer_in_a_register)
{
    survive_in(map_memory(PARCELS * sizeof(jmp_buf)), sizeof(jmp_buf), TAG);
}
