#include "os/peek.h"

#include <cpuid.h>

/* Each field is an offset from its own address, which needs no relocation. */
struct peek_site {
    int32_t access, recovery;
};

extern const struct peek_site first_site[] __asm__("__start_gleaner_peeks")
    __attribute__((visibility("hidden")));
extern const struct peek_site sites_end[] __asm__("__stop_gleaner_peeks")
    __attribute__((visibility("hidden")));

static THREAD_LOCAL volatile bool forbidden, unbacked;

bool os_copy(void *target, const void *source, size_t size)
{
    bool ok = true;
    __asm__ volatile(PEEK("rep movsb")
                     : "+D"(target), "+S"(source), "+c"(size), [ok] "+q"(ok)
                     :
                     : "memory");
    return ok;
}

static bool has_keys(void)
{
    static _Atomic enum { UNKNOWN, ABSENT, PRESENT } keys; /* cpuid is slow in a virtual machine */
    if (keys == UNKNOWN) {
        unsigned a = 0, b = 0, c = 0, d = 0;
        keys = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (c & bit_OSPKE) ? PRESENT : ABSENT;
    }
    return keys == PRESENT;
}

static void set_rights(uint32_t rights)
{
    __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
}

uint32_t os_peek_lift_keys(void)
{
    uint32_t rights = 0;
    if (has_keys())
        __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    if (rights)
        set_rights(0);
    return rights;
}

void os_peek_restore_keys(uint32_t rights)
{
    if (rights)
        set_rights(rights);
}

static greg_t resolve(const int32_t *field)
{
    return (greg_t)field + *field;
}

bool os_recover_peek(const siginfo_t *info, ucontext_t *context)
{
    greg_t *next = &context->uc_mcontext.gregs[REG_RIP];
    for (const struct peek_site *site = first_site; site != sites_end; site++) {
        if (resolve(&site->access) == *next) {
            *next = resolve(&site->recovery);
            forbidden = info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR;
            unbacked = info->si_signo == SIGBUS;
            return true;
        }
    }
    return false;
}

bool os_peek_was_forbidden(void)
{
    return forbidden;
}

bool os_peek_was_unbacked(void)
{
    return unbacked;
}

/* A seccomp filter may answer EPERM too, but then it also refuses a range of no pages. */
enum unsealing os_peek_unseal(struct range page)
{
    const long result = os_syscall(SYS_mprotect, page.start, range_size(page), PROT_READ);
    if (result == 0)
        return UNSEALED;
    return result == -EPERM && os_protect(range_at(page.start, 0), PROT_READ) ? SEALED_FOR_GOOD
                                                                              : UNSEALING_FAILED;
}
