/* The calling thread's special registers, and the layout of its TLS. Any thread or signal handler
 * may call these. */
#ifndef GLEANER_ARCH_CPU_H
#define GLEANER_ARCH_CPU_H

#include <stdint.h>

#include "base/range.h"

/* The address of the calling thread's descriptor, which has its TLS next to it. */
static inline uintptr_t cpu_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

/* A new thread's descriptor and TLS, and the stack that is left below them. */
struct thread_layout {
    uintptr_t thread_pointer, top_of_stack;
};

/* Lays them out at the end of `memory`, with this library's THREAD_LOCALs zeroed. */
size_t cpu_thread_area_size(void);
struct thread_layout cpu_lay_out_thread(struct range memory);

/* Sets its rights to pages that have protection keys, and returns those that it had. */
uint32_t cpu_exchange_keys(uint32_t keys);

/* Gives it all rights. It must take the old ones back before any code of the program's runs. */
static inline uint32_t cpu_lift_keys(void)
{
    return cpu_exchange_keys(0);
}

/* The base of its spare segment register, or 0 where only the kernel can tell. */
uintptr_t cpu_segment_base(void);

/* For each turn of a loop that waits for another processor. */
static inline void cpu_relax(void)
{
    __builtin_ia32_pause();
}

/* Raises SIGTRAP, and goes on once its handler has returned. */
static inline void cpu_breakpoint(void)
{
    __asm__ volatile("int3");
}

#endif
