/* What every file of wrappers needs: a way to export a name, and to reach the one that it hides. */
#ifndef GLEANER_PRELOAD_INTERPOSE_H
#define GLEANER_PRELOAD_INTERPOSE_H

#include "arch/wipe.h"
#include "os/syscall.h"
#include "policy/policy.h"

#define EXPORT __attribute__((visibility("default")))

/* Exports `name` as another name of `function`, which the same file defines. */
#define ALIAS(name, function) \
    __asm__(".globl " #name "\n.type " #name ", @function\n.set " #name ", " #function)

/* Exports `function`, which the same file defines, as an older version of `name`. Where libc has
 * several functions of one name, a program that was linked long ago must still get the old one. So
 * each has a wrapper of its own, and exports.map gives the plain name the newest version. */
#define OLD_VERSION(name, version, function) \
    ALIAS(old_##function, function);         \
    __asm__(".symver old_" #function ", " #name "@" version ", remove")

/* For a name whose old and newest versions are one function. The linker would drop the plain name
 * in favour of an old version at the same address, so the newest is spelt out too. */
#define TWO_VERSIONS(name, old, newest) \
    OLD_VERSION(name, old, name);       \
    __asm__(".symver " #name ", " #name "@@@" newest)

/* Gives a function's newest version, or NULL if there is no such symbol. Not for a signal handler.
 */
void *find_in_libc(const char *name);

struct next_symbol {
    _Alignas(32) const char *name; /* or the compiler would leave gaps between them */
    const char *version;           /* NULL for the newest */
    void *_Atomic address;
};

/* The library's constructor looks them all up, since a signal handler or the child of a vfork must
 * not. Only other constructors come earlier. */
void *next_look_up(struct next_symbol *symbol);
void next_look_up_all(void);

#define NEXT_ADDRESS_OF(name, version)                                        \
    ({                                                                        \
        static struct next_symbol symbol                                      \
            __attribute__((section("gleaner_next"))) = {name, version, NULL}; \
        LIKELY(symbol.address) ? symbol.address : next_look_up(&symbol);      \
    })
#define NEXT_ADDRESS(name) NEXT_ADDRESS_OF(name, NULL)

/* The definition of a function that comes after ours: libc's, or another preloaded library's. */
#define NEXT(function) ((__typeof__(&(function)))NEXT_ADDRESS(#function))
#define NEXT_OLD(function, version) ((__typeof__(&(function)))NEXT_ADDRESS_OF(#function, version))

/* Turns the kernel's -errno into libc's -1 and errno. */
static inline long with_errno(long result)
{
    if (!os_failed(result))
        return result;
    errno = (int)-result;
    return -1;
}

/* Calls a libc function that takes the arguments of `call`, under that system call's rules. */
long forward(void *function, const struct system_call *call, const sigset_t *wait_mask);

/* The same for a function that does nothing but make the call, and that we need not go through
 * unless it is another library's. */
long forward_raw(void *function, const struct system_call *call);

/* The same for syscall(). */
long forward_numbered(const struct system_call *call);

/* Whether a function that we hide is another preloaded library's, and not libc's. */
bool is_neighbours(const void *function);

#define SIX_WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f

/* Defines `name` to go through `forward`, as system call `number`. It takes `count` arguments, all
 * integers or pointers, and so can be declared with six. MASK is a letter from a to f, or 0. */
#define FORWARD_MASKED(name, number, count, MASK)                                                 \
    static __attribute__((noinline)) long make_##name(SIX_WORDS)                                  \
    {                                                                                             \
        return forward(NEXT_ADDRESS(#name),                                                       \
                       SYSTEM_CALL(SYS_##number, (count) > 0 ? a : 0, (count) > 1 ? b : 0,        \
                                   (count) > 2 ? c : 0, (count) > 3 ? d : 0, (count) > 4 ? e : 0, \
                                   (count) > 5 ? f : 0),                                          \
                       (const sigset_t *)(MASK));                                                 \
    }                                                                                             \
    EXPORT long forward_##name(SIX_WORDS) __asm__(#name);                                         \
    long forward_##name(SIX_WORDS)                                                                \
    {                                                                                             \
        if (UNLIKELY(policy->shuns_stale_words))                                                  \
            wipe_before_call();                                                                   \
        return make_##name(a, b, c, d, e, f);                                                     \
    }                                                                                             \
    _Static_assert((count) <= SYSTEM_CALL_ARGUMENTS, #name)
#define FORWARD(name, number, count) FORWARD_MASKED(name, number, count, 0)

#endif
