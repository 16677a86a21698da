/* Access to memory that may vanish or be unreadable. Each access is listed in a table with the
 * place to go on from, so that it costs nothing until it faults. A fault is survived only if the
 * thread's SIGSEGV or SIGBUS handler calls peek_recover. */
#ifndef GLEANER_ARCH_PEEK_H
#define GLEANER_ARCH_PEEK_H

#include <emmintrin.h>
#include <signal.h>
#include <ucontext.h>

#include "base/range.h"

#define PEEK(instruction)                  \
    "1: " instruction "\n"                 \
    "2: .pushsection .text.peek, \"ax\"\n" \
    "3: movb $0, %[ok]; jmp 2b\n"          \
    ".popsection\n"                        \
    ".pushsection gleaner_peeks, \"a\"\n"  \
    ".balign 4; .long 1b - ., 3b - .\n"    \
    ".popsection\n"

static inline bool peek_word(uintptr_t address, uintptr_t *word)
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

/* What a search has read, for another to use without reading it again. */
struct line {
    __m128i parts[PEEK_LINE / sizeof(__m128i)];
};

/* Scans that meet must overlap by this much, for a word that lies across the edge or that is known
 * by another word on the far side (mark/mangled.h). */
enum { PEEK_OVERLAP = 48 };

static inline struct range peek_with_overlap(struct range range)
{
    return (struct range){range.start - min_size(range.start, PEEK_OVERLAP),
                          range.end + PEEK_OVERLAP};
}

static inline uint64_t peek_compare(__m128i bytes, uint8_t byte)
{
    const __m128i doubled = _mm_add_epi8(bytes, bytes);
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(doubled, _mm_set1_epi8((char)(2 * byte))));
}

static inline uint64_t peek_compare_line(const __m128i *line, uint8_t byte)
{
    return peek_compare(line[0], byte) | peek_compare(line[1], byte) << 16 |
           peek_compare(line[2], byte) << 32 | peek_compare(line[3], byte) << 48;
}

static inline __m128i peek_compare_pairs(const __m128i *line, __m128i pairs)
{
    return _mm_cmpeq_epi16(line[0], pairs) | _mm_cmpeq_epi16(line[1], pairs) |
           _mm_cmpeq_epi16(line[2], pairs) | _mm_cmpeq_epi16(line[3], pairs);
}

/* Sets bit i of `matches` if the low seven bits of byte i at `address` equal `byte`. It reads 32,
 * 48 or 64 `bytes`, and any higher bits mean nothing. Nor does the rest of `read`. */
static inline bool peek_matches(uintptr_t address, size_t bytes, uint8_t byte, uint64_t *matches,
                                struct line *read)
{
    bool ok = true;
    __m128i line[4];
    __asm__ volatile(
        PEEK("movdqu (%[address]), %[a]") PEEK("movdqu 16(%[address]), %[b]")
            PEEK("movdqu (%[address], %[third]), %[c]") PEEK("movdqu (%[address], %[last]), %[d]")
        : [a] "=x"(line[0]), [b] "=x"(line[1]), [c] "=x"(line[2]), [d] "=x"(line[3]), [ok] "+&q"(ok)
        : [address] "r"(address), [third] "r"(bytes > 32 ? (size_t)32 : 0), [last] "r"(bytes - 16));
    *matches = peek_compare_line(line, byte);
    *read = (struct line){{line[0], line[1], line[2], line[3]}};
    return ok;
}

struct line_search {
    uint8_t byte;
    uint16_t pair;
};

struct line_findings {
    uint64_t matches; /* of the byte, as for peek_matches */
    bool has_pair;    /* at any offset from 0 to 62, or at -1 if the search `looks_back` */
    struct line read;
};

/* Two searches in one reading of a whole line. */
static inline bool peek_line(uintptr_t address, bool looks_back, struct line_search search,
                             struct line_findings *findings)
{
    bool ok = true;
    __m128i even[4], odd[4];
    __asm__ volatile(
        PEEK("movdqu (%[address]), %[a]") PEEK("movdqu 16(%[address]), %[b]")
            PEEK("movdqu 32(%[address]), %[c]") PEEK("movdqu 48(%[address]), %[d]")
        : [a] "=x"(even[0]), [b] "=x"(even[1]), [c] "=x"(even[2]), [d] "=x"(even[3]), [ok] "+&q"(ok)
        : [address] "r"(address));
    __asm__ volatile(
        PEEK("movdqu (%[edge]), %[a]") PEEK("movdqu 15(%[address]), %[b]")
            PEEK("movdqu 31(%[address]), %[c]") PEEK("movdqu 47(%[address]), %[d]")
        : [a] "=x"(odd[0]), [b] "=x"(odd[1]), [c] "=x"(odd[2]), [d] "=x"(odd[3]), [ok] "+&q"(ok)
        : [address] "r"(address), [edge] "r"(looks_back ? address - 1 : address + 1));
    const __m128i pairs = _mm_set1_epi16((short)search.pair);
    const __m128i found = peek_compare_pairs(even, pairs) | peek_compare_pairs(odd, pairs);
    *findings = (struct line_findings){peek_compare_line(even, search.byte),
                                       _mm_movemask_epi8(found) != 0,
                                       {{even[0], even[1], even[2], even[3]}}};
    return ok;
}

/* Bit i says whether byte i of the line at `address`, which must be readable, has that one bit. */
static inline uint64_t line_bytes_with(const void *address, uint8_t bit)
{
    const int to_top = __builtin_clz((unsigned)bit << 24);
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < PEEK_LINE / sizeof(__m128i); i++) {
        const __m128i part = _mm_slli_epi16(_mm_loadu_si128((const __m128i *)address + i), to_top);
        bits |= (uint64_t)(unsigned)_mm_movemask_epi8(part) << (i * sizeof part);
    }
    return bits;
}

bool peek_copy(void *target, const void *source, size_t size);

/* Returns true, with the context moved on, if the fault came from one of the above. */
bool peek_recover(const siginfo_t *info, ucontext_t *context);

/* Whether the calling thread's last failed access met a page that is there but is PROT_NONE. */
bool peek_was_forbidden(void);

/* Whether it met a page that has nothing behind it, as past the end of a file. */
bool peek_was_unbacked(void);

#endif
