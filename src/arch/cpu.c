#include "arch/cpu.h"

#include <asm/hwcap2.h>
#include <cpuid.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/compiler.h"

/* The ABI puts static TLS below the thread pointer, at the same distance in every thread. */
static THREAD_LOCAL char tls_landmark;

enum {
    LIBRARY_TLS_BYTES = 384, /* tests hold the libraries to this */
    DESCRIPTOR_BYTES = 4096, /* a debugger reads as much of it as glibc's own has */
};

static size_t tls_size(void)
{
    /* Volatile, or gcc folds the subtraction into a relocation that no executable can link. */
    volatile uintptr_t landmark = (uintptr_t)&tls_landmark;
    return align_up(cpu_thread_pointer() - landmark + LIBRARY_TLS_BYTES, 64);
}

size_t cpu_thread_area_size(void)
{
    return tls_size() + DESCRIPTOR_BYTES;
}

/* A descriptor begins with its own address. */
struct thread_layout cpu_lay_out_thread(struct range memory)
{
    uintptr_t *descriptor = (uintptr_t *)(memory.end - DESCRIPTOR_BYTES);
    const uintptr_t tls = (uintptr_t)descriptor - tls_size();
    memset((void *)tls, 0, min_size(tls_size(), 2 * LIBRARY_TLS_BYTES + 64));
    *descriptor = (uintptr_t)descriptor;
    return (struct thread_layout){(uintptr_t)descriptor, tls};
}

static bool has_protection_keys(void)
{
    static enum { UNKNOWN, ABSENT, PRESENT } keys; /* cpuid is slow in a virtual machine */
    if (keys == UNKNOWN) {
        unsigned a = 0, b = 0, c = 0, d = 0;
        keys = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (c & bit_OSPKE) ? PRESENT : ABSENT;
    }
    return keys == PRESENT;
}

uint32_t cpu_exchange_keys(uint32_t keys)
{
    uint32_t before = 0;
    if (!has_protection_keys())
        return before;
    __asm__ volatile("rdpkru" : "=a"(before) : "c"(0) : "rdx");
    if (keys != before)
        __asm__ volatile("wrpkru" : : "a"(keys), "c"(0), "d"(0) : "memory");
    return before;
}

uintptr_t cpu_segment_base(void)
{
    uintptr_t base = 0;
    if (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE)
        __asm__ volatile("rdgsbase %0" : "=r"(base));
    return base;
}
