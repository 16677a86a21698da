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
    ".popsection\n"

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

enum { PEEK_LINE = 64 };

static inline uint64_t peek_compare(__m128i bytes, uint8_t byte)
{
    const __m128i doubled = _mm_add_epi8(bytes, bytes);
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(doubled, _mm_set1_epi8((char)(2 * byte))));
}

/* Sets bit i of `matches` if the low seven bits of byte i at `address` equal `byte`. It reads 32,
 * 48 or 64 `bytes`, and any higher bits mean nothing. */
static inline bool os_peek_matches(uintptr_t address, size_t bytes, uint8_t byte, uint64_t *matches)
{
    bool ok = true;
    __m128i a, b, c, d;
    __asm__ volatile(
        PEEK("movdqu (%[address]), %[a]") PEEK("movdqu 16(%[address]), %[b]")
            PEEK("movdqu (%[address], %[third]), %[c]") PEEK("movdqu (%[address], %[last]), %[d]")
        : [a] "=x"(a), [b] "=x"(b), [c] "=x"(c), [d] "=x"(d), [ok] "+&q"(ok)
        : [address] "r"(address), [third] "r"(bytes > 32 ? (size_t)32 : 0), [last] "r"(bytes - 16));
    *matches = peek_compare(a, byte) | peek_compare(b, byte) << 16 | peek_compare(c, byte) << 32 |
               peek_compare(d, byte) << 48;
    return ok;
}

/* Bit i is the top bit of byte i of the line at `address`, which must be readable. */
static inline uint64_t os_top_bits(const void *address)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < PEEK_LINE / sizeof(__m128i); i++)
        bits |= (uint64_t)(unsigned)_mm_movemask_epi8(_mm_loadu_si128((const __m128i *)address + i))
                << (i * sizeof(__m128i));
    return bits;
}

bool os_copy(void *target, const void *source, size_t size);

/* Returns true, with the context moved on, if the fault came from one of the above. */
bool os_recover_peek(const siginfo_t *info, ucontext_t *context);

/* Whether the calling thread's last failed access met a page that is there but is PROT_NONE. */
bool os_peek_was_forbidden(void);

#endif
