#include "handle.h"

#include "tap.h"

#include "start/malloc.h"

/* Opaque even to link-time optimisation, which could otherwise keep the address instead. */
static uintptr_t complement(uintptr_t word)
{
    __asm__ volatile("not %0" : "+r"(word));
    return word;
}

NOINLINE struct handle hide(volatile void *address)
{
    return (struct handle){complement((uintptr_t)address)};
}

void *reveal(struct handle handle)
{
    return (void *)complement(handle.complement);
}

struct handle offset_by(struct handle handle, ptrdiff_t bytes)
{
    return (struct handle){handle.complement - (uintptr_t)bytes};
}

bool same(struct handle one, struct handle other)
{
    return one.complement == other.complement;
}

NOINLINE struct handle new_block(size_t size)
{
    void *block = allocate(size);
    CHECK(block);
    return hide(block);
}

NOINLINE void free_block(struct handle block)
{
    CHECK(is_allocated(block));
    release(reveal(block));
}

NOINLINE bool is_allocated(struct handle block)
{
    return heap_is_block((uintptr_t)reveal(block));
}

NOINLINE void store(struct handle place, struct handle value)
{
    const void *word = reveal(value);
    memcpy(reveal(place), &word, sizeof word);
}

/* In assembly, because a compiler leaves gaps in a frame that no variable covers. */
__attribute__((naked)) void scrub(void)
{
    __asm__("xor %eax, %eax; mov $8192, %ecx; mov %rsp, %rdx\n"
            "1: push %rax; loop 1b\n"
            "mov %rdx, %rsp\n"
            ".irp name, rdx, rsi, rdi, r8, r9, r10, r11; mov %rax, %\\name; .endr\n"
            "ret");
}
