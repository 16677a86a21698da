/* Access to memory that may vanish or be unreadable. Each access is listed in a table with the
 * place to go on from, so that it costs nothing until it faults. A fault is survived only if the
 * thread's SIGSEGV or SIGBUS handler calls os_recover_peek. */
#ifndef GLEANER_OS_PEEK_H
#define GLEANER_OS_PEEK_H

#include <emmintrin.h>
#include <signal.h>
#include <ucontext.h>

#include "os/syscall.h"

#define PEEK(instruction)                  \
    "1: " instruction "\n"                 \
    "2: .pushsection .text.peek, \"ax\"\n" \
    "3: movb $0, %[ok]; jmp 2b\n"          \
    ".popsection\n"                        \
    ".pushsection gleaner_peeks, \"a\"\n"  \
    ".balign 4; .long 1b - ., 3b - .\n"    \
    ".popsection"

static inline bool os_peek_word(uintptr_t address, uintptr_t *word)
{
    bool ok = true;
    uintptr_t value;
    __asm__ volatile(PEEK("mov (%[address]), %[value]")
                     : [value] "=r"(value), [ok] "+q"(ok)
                     : [address] "r"(address));
    *word = value;
    return ok;
}

enum { PEEK_VECTOR = 16 };

/* Sets bit i of `matches` if the low seven bits of byte i of the 16 at `address` equal `byte`. */
static inline bool os_peek_matches(uintptr_t address, uint8_t byte, uint64_t *matches)
{
    bool ok = true;
    __m128i bytes;
    __asm__ volatile(PEEK("movdqu (%[address]), %[bytes]")
                     : [bytes] "=x"(bytes), [ok] "+q"(ok)
                     : [address] "r"(address));
    __m128i doubled = _mm_add_epi8(bytes, bytes);
    *matches =
        (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(doubled, _mm_set1_epi8((char)(2 * byte))));
    return ok;
}

bool os_copy(void *target, const void *source, size_t size);

/* Returns true, with the context moved on, if the fault came from one of the above. */
bool os_recover_peek(const siginfo_t *info, ucontext_t *context);

/* Whether the calling thread's last failed access met a page that is there but is PROT_NONE. */
bool os_peek_was_forbidden(void);

#endif
