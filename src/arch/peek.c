#include "arch/peek.h"

#include "base/compiler.h"

/* Each field is an offset from its own address, which needs no relocation. */
struct peek_site {
    int32_t access, recovery;
};

extern const struct peek_site first_site[] __asm__("__start_gleaner_peeks")
    __attribute__((visibility("hidden")));
extern const struct peek_site sites_end[] __asm__("__stop_gleaner_peeks")
    __attribute__((visibility("hidden")));

static THREAD_LOCAL volatile bool forbidden, unbacked;

bool peek_copy(void *target, const void *source, size_t size)
{
    bool ok = true;
    __asm__ volatile(PEEK("rep movsb")
                     : "+D"(target), "+S"(source), "+c"(size), [ok] "+q"(ok)
                     :
                     : "memory");
    return ok;
}

static greg_t resolve(const int32_t *field)
{
    return (greg_t)field + *field;
}

bool peek_recover(const siginfo_t *info, ucontext_t *context)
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

bool peek_was_forbidden(void)
{
    return forbidden;
}

bool peek_was_unbacked(void)
{
    return unbacked;
}
